"""Schedules that take no notice of the learner's answers."""
