"""Figures: a result goes in, and a Matplotlib Figure comes out. None needs a display."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
