"""The theory of Wilson et al. (2019): the error rate at which a learner improves fastest."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
