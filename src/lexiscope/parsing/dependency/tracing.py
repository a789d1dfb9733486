"""A shift-reduce parse, step by step."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.heads import head_positions
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.views import one_sentence
from lexiscope.errors import InputError
from lexiscope.parsing.dependency.parser import LONGEST
from lexiscope.parsing.dependency.shapes import are_trees, projective
from lexiscope.parsing.dependency.shift_reduce import LEFT, SHIFT, derivation


def trace(corpus: Corpus, *, sentence: int = 1) -> pl.DataFrame:
    """The arc-standard actions that build a sentence's dependency tree; sentences count from 1.

    Returns:
        For each `step`, the `stack` with its top last, the `queue`, the `action`, and the `arc`
        that it makes.
    """
    return _trace(one_sentence(corpus, sentence))


@annotating
def _trace(corpus: Corpus) -> pl.DataFrame:
    heads, bounds = head_positions(corpus), corpus.sentence_offsets
    if heads.size > LONGEST:
        raise InputError(f"a trace takes {LONGEST} words, and the sentence has {heads.size:,}")
    if not are_trees(heads, bounds).all() or not np.array_equal(projective(heads, bounds), heads):
        raise InputError(
            "shift and reduce build only trees in which no arcs cross, and this is none"
        )
    words, names = corpus.layers["word"].values(), corpus.layer("deprel").values()
    stack: list[int] = []
    rows, following = [], 0
    for move, token in zip(*(x[:-1].tolist() for x in derivation(heads, bounds)), strict=True):
        state = " ".join(words[k] for k in stack), " ".join(words[following:])
        if move == SHIFT:
            rows.append((*state, "shift", ""))
            stack.append(token)
            following += 1
        else:
            arc = f"{names[token]}({words[int(heads[token])]}, {words[token]})"
            rows.append((*state, "left-arc" if move == LEFT else "right-arc", arc))
            stack.remove(token)
    rows.append((words[stack[0]], "", "done", f"root({words[stack[0]]})"))
    table = pl.DataFrame(rows, ["stack", "queue", "action", "arc"], orient="row")
    return table.with_row_index("step", 1).cast({"step": pl.Int64})
