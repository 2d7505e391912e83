"""The MT learner: a population of tuned neurons, and a readout that learns."""
