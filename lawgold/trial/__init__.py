"""One trial: its records, its feedback, and the loop that runs them."""
