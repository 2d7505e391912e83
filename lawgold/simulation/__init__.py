"""Running experiments: training, `run`, `evaluate` and scans."""
