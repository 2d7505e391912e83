"""What a result holds, and its files, selections, exports and summaries."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["export"])
