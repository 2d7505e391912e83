"""The parameters of the baseline learners."""
