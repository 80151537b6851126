"""Narratives to tokens that keep their offsets, and word vectors."""
