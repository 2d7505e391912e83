"""Numerical tools that know nothing of experiments: compiling, random numbers and roots."""
