"""Model-written clinical knowledge, which carries trained probabilities to WHO's cause list."""
