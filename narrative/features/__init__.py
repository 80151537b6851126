"""Records to the inputs of a learner."""
