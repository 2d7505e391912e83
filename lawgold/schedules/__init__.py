"""The code that runs each kind of schedule. Its parameters are in `lawgold.experiment`."""
