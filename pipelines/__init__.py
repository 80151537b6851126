"""Workflows on the public API. Run one from the project folder: python -m pipelines.NAME"""
