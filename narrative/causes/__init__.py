"""Cause lists as data, who can die of each cause, and the maps between lists."""
