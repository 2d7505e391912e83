"""Figures: a result goes in, and a Matplotlib Figure comes out. None needs a display."""

from lawgold._lazy import exports

__getattr__, __dir__ = exports(
    __name__,
    {
        "fits": "fit thresholds",
        "runs": "accuracy levels precision psychometric summary weights",
        "scans": "scan",
        "style": "save",
        "theory": "",
    },
)
