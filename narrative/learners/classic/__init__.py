"""The published methods that learn from labelled answers."""
