"""Checks of the interviews, for each interviewer and area. They give data, and need no model."""
