"""Settings, errors, progress, tracking and parallel execution."""
