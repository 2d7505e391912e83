"""Scans: a grid's cells, trained in batches on any number of workers, and saved as they finish."""

from lawgold._lazy import exports

__getattr__, __dir__ = exports(__name__, {"driver": "scan"})
