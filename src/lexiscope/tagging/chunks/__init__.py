"""Chunks and entities: made by rules, listed as tables, and related to each other."""
