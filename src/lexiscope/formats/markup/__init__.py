"""Documents whose text must be taken out of markup or page layout."""
