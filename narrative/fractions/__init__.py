"""Cause fractions of a population, with intervals. `population.py` is the way in."""
