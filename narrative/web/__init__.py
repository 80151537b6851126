"""The scoring service and physician review."""
