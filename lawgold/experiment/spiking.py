"""The parameters of the spiking learner."""
