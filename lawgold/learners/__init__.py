"""The code that runs each kind of learner. Its parameters are in `lawgold.experiment`."""
