"""Context-free, probabilistic and feature grammars, and their parsers."""
