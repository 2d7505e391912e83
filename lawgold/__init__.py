"""Perceptual learning in MT neurons (Law & Gold 2009), and the 85 % rule (Wilson et al. 2019)."""

from lawgold._lazy import exports

__version__ = "0.1.0"

__getattr__, __dir__ = exports(
    __name__,
    {
        "analytic": "",
        "plot": "",
        "errors": "InputError",
        "psychometrics.fitting": "fit",
        "status": "Status",
    },
)
