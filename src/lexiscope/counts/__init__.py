"""Counting over a corpus."""
