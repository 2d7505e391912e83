"""What chooses the trials. Each folder is a kind, with its parameters beside its kernel."""
