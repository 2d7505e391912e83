"""Scans: a grid's cells, trained in batches on any number of workers, and saved as they finish."""
