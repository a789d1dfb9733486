"""How a word or phrase was rendered: the parallel concordance and the dictionary."""
