"""Hypothesis tests, distributions and information, from a table or straight from a corpus.

`data` is a file of any kind of table, a frame, a dict of columns, a list of values or of rows, or a
`Corpus`. Every function that takes it also takes `column` (which to use), `by` (the groups),
`header` and `decimal`; and for a corpus, `query` with `cql`, or `measure`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
