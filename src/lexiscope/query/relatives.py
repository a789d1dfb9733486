"""Tokens by their heads and their dependents."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.heads import head_positions
from lexiscope.corpus.layer import Layer
from lexiscope.errors import ParameterError
from lexiscope.query import criteria
from lexiscope.query.criteria import Criterion, Types


def relatives(corpus: Corpus, kind: str, criterion: Criterion) -> Types:
    """The tokens whose `head`, or some `child` of which, meets a criterion."""
    if any(criteria.references(criterion)):
        raise ParameterError(f"{kind}(...) cannot refer to a label")
    heads, found = head_positions(corpus), np.zeros(corpus.n_tokens, np.uint8)
    attached = np.flatnonzero(heads >= 0)
    own, other = (attached, heads[attached]) if kind == "head" else (heads[attached], attached)
    found[own[criteria.holds(criterion, corpus, other)]] = True
    return Types(Layer(found, pl.Series(["no", "yes"])), np.array([False, True]))
