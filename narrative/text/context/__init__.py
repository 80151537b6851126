"""Rules that set aside what is not about this death, each with its reason."""
