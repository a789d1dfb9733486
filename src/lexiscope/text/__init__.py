"""From UTF-8 bytes to tokens and sentences, and from spellings to the terms that are counted."""
