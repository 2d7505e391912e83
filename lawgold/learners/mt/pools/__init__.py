"""The MT learner with more than two directions, and a pool for each."""
