"""The corpus: its arrays, the views that analyses take of them, and its store."""
