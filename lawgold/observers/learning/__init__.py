"""Fitting the learning model to an observer's choices. docs/infer.md gives the method."""
