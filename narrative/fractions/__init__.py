"""Cause fractions of a population, with intervals."""
