"""Templates and plots: data to HTML."""
