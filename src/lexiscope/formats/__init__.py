"""Files to a `Corpus`, and tables to files."""
