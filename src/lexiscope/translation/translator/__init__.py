"""Phrase-based translation: phrases, the decoder, and the tuning of its weights."""
