"""Plumbing: errors, files, progress and versions."""
