"""The learner of the analytic theory."""
