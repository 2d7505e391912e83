"""A user's own class, as a learner."""
