"""The published experiments, and a few new ones, ready to run."""
