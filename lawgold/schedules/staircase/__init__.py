"""Schedules that follow the learner's answers."""
