"""What answers the trials. Each folder is a kind, with its parameters beside its code."""
