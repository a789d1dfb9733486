"""Text to blocks of ids: where to cut it, and the two plain formats."""
