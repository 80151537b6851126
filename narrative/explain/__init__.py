"""LIME: evidence as data."""
