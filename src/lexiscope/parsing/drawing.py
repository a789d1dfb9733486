"""The structure of one sentence of a corpus, as something to look at."""

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.views import one_sentence
from lexiscope.errors import InputError
from lexiscope.parsing.dependency.graphs import Graph, graph_of
from lexiscope.parsing.tree import Tree, trees

MOST_DRAWN = 500


def draw(corpus: Corpus, *, sentence: int = 1) -> Tree | Graph:
    """A sentence's phrase-structure tree if the corpus has those, and else its dependencies. Either
    has `draw()` for characters and `svg()`; sentences count from 1."""
    own = one_sentence(corpus, sentence)
    if own.n_tokens > MOST_DRAWN:
        raise InputError(
            f"a drawing takes {MOST_DRAWN} words, and the sentence has {own.n_tokens:,}"
        )
    return next(trees(own)) if "tree" in corpus.layers else graph_of(own)
