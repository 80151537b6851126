"""Physician review: a study in a database, its queue, its pages and its results."""
