"""What parameters are: validated tables, and the kinds of learner and schedule."""
