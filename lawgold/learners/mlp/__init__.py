"""The two-layer network: its images, its teacher and its students."""
