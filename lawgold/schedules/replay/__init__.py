"""The schedule that repeats a real session, trial by trial."""
