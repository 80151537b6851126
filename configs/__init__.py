"""The named presets, installed as `narrative.configs`."""
