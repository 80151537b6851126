"""The shipped models, installed as `narrative.models`."""
