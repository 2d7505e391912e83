"""A mean-field theory of the MT learner, with no fitted parameter. docs/prediction.md derives it.

It is plain NumPy, so that drawing it over a run compiles nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
