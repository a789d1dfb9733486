"""Text that comes with its tokens and their annotation: a module per format, to read and write."""
