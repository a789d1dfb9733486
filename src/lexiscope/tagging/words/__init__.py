"""A treebank's words: how tokens split into them, and their lemmas."""
