"""The schedule that knows the learner's skill."""
