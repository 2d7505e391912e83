"""Learning rules, ours and users'. Each is a plain function that gives g in Δw = α·g·x."""
