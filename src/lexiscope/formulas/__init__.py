"""Pure formulas on arrays. Nothing here knows of texts."""
