"""Parallel text: pairs of a source and its translation."""

TRANSLATION = "translation"
"""The field in which each document of a parallel corpus, which is one pair, has its target."""
