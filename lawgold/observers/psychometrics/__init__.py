"""Psychometric curves, and their fits to a model's or an observer's trials."""
