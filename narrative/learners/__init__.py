"""Everything that fits and gives probabilities, behind one contract."""
