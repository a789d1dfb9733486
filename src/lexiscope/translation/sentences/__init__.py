"""Which sentences of a text go with which of its translation."""
