"""From what a user names to open files: which there are, their bytes, and the format of each."""
