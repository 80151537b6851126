"""Out-of-fold predictions, the meta-learner and the model folder."""
