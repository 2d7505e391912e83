"""The two perceptrons and the Bayesian learner."""
