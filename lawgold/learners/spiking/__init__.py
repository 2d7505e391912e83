"""The MT population as spike trains in Brian2, which is imported only when they run."""
