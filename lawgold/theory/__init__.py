"""Theory: the 85 % rule in closed form, and the MT learner's mean field."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["analytic"])
