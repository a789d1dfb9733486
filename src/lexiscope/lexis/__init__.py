"""The analyses of words: lists, laws, concordances and collocations."""
