"""Folds and the meta-learner."""
