"""Perceptual learning in MT neurons (Law & Gold 2009), and the 85 % rule (Wilson et al. 2019)."""

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi are imported on first use, so that `--help` loads no heavy library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
