"""The document-term matrix, for SciPy and scikit-learn."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.terms import Terms
from lexiscope.counts.ngrams import count_ngrams
from lexiscope.errors import ParameterError, require_at_least
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.runtime.files import PathLike, replacing

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class DocumentTermMatrix(NamedTuple):
    """`counts`, a sparse array with a row for each row of `documents` and a column for each of
    `terms`."""

    counts: "csr_array"
    documents: pl.DataFrame
    terms: pl.Series

    def save(self, path: PathLike) -> None:
        """Write one `.npz` file: `scipy.sparse.load_npz` reads the counts from it, and
        `numpy.load` the arrays `documents` and `terms`, as UTF-8 with a line for each."""
        if Path(path).suffix.lower() != ".npz":
            raise ParameterError(f"a matrix is written as .npz, not as {path}")
        labels = {"documents": self.documents["document"], "terms": self.terms}
        lines = {
            name: a.str.replace_all("\n", " ").str.join("\n").item().encode()
            for name, a in labels.items()
        }
        counts = self.counts
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(
                file,
                allow_pickle=False,
                format=b"csr",
                _is_array=True,
                **{part: getattr(counts, part) for part in ("data", "indices", "indptr", "shape")},
                **lines,
            )


@annotating
def matrix(
    corpus: Corpus,
    *,
    n: int = 1,
    min_count: int = 1,
    min_documents: int = 1,
    stopwords: StopWords = None,
    stem: str | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
) -> DocumentTermMatrix:
    """The count of each word or n-gram in each document. Terms are in code-point order.

    Args:
        min_documents: Leave out terms that fewer documents have.
        n, min_count, stopwords, stem, layer, case_sensitive, punctuation: As for `frequencies`.
    """
    from scipy.sparse import csc_array

    require_at_least(1, n=n, min_count=min_count, min_documents=min_documents)
    terms = Terms.of(
        corpus,
        layer=layer,
        case_sensitive=case_sensitive,
        punctuation=punctuation,
        stem=stem,
        stopwords=stop_words(stopwords),
    )
    grams = count_ngrams(terms, n, corpus.document_offsets)
    wanted = (grams.counts >= min_count) & (np.diff(grams.by_part.offsets) >= min_documents)
    grams = grams if wanted.all() else grams.select(np.flatnonzero(wanted))
    offsets, documents, counts = grams.by_part
    index = (
        np.int32 if counts.size < 2**31 else np.int64
    )  # scikit-learn takes no wider than it must
    shape = corpus.n_documents, grams.counts.size
    columns = csc_array((counts, documents.astype(index), offsets.astype(index)), shape=shape)
    return DocumentTermMatrix(columns.tocsr(), corpus.documents, terms.spell(grams.columns))
