"""From a query to the spans of tokens that match it."""
