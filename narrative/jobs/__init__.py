"""Whole commands as functions: from records to finished outputs."""
