"""Which words of a pair of sentences translate each other."""
