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
from lexiscope.runtime.arrays import Ids, Positions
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
    require_at_least(1, n=n, min_count=min_count, min_documents=min_documents)
    terms = Terms.of(
        corpus,
        layer=layer,
        case_sensitive=case_sensitive,
        punctuation=punctuation,
        stem=stem,
        stopwords=stop_words(stopwords),
    )
    counts, columns = count_matrix(terms, n, corpus.document_offsets, min_count, min_documents)
    return DocumentTermMatrix(counts, corpus.documents, terms.spell(columns))


def count_matrix(
    terms: Terms, n: int, part_offsets: Positions, min_count: int = 1, min_parts: int = 1
) -> tuple["csr_array", list[Ids]]:
    """The count of each n-gram in each part of a corpus, and the n-grams for `Terms.spell`."""
    from scipy.sparse import csc_array

    grams = count_ngrams(terms, n, part_offsets)
    wanted = (grams.counts >= min_count) & (np.diff(grams.by_part.offsets) >= min_parts)
    grams = grams if wanted.all() else grams.select(np.flatnonzero(wanted))
    offsets, parts, counts = grams.by_part
    index = np.int32 if counts.size < 2**31 else np.int64  # scikit-learn needs the narrower
    shape = part_offsets.size - 1, grams.counts.size
    columns = csc_array((counts, parts.astype(index), offsets.astype(index)), shape=shape)
    return columns.tocsr(), grams.columns


def places_in(vocabulary: pl.Series, terms: pl.Series) -> Ids:
    """Each term's place in a vocabulary, or -1."""
    numbered = vocabulary.to_frame("term").with_row_index("place")
    found = terms.to_frame("term").join(numbered, on="term", how="left", maintain_order="left")
    return found["place"].cast(pl.Int32).fill_null(-1).to_numpy()


def with_columns_of(vocabulary: pl.Series, counts: "csr_array", terms: pl.Series) -> "csr_array":
    """Counts of some terms as counts of another vocabulary, less the terms that it lacks."""
    from scipy.sparse import csr_array

    places = places_in(vocabulary, terms)
    known = np.flatnonzero(places >= 0)
    kept = counts[:, known]
    shape = counts.shape[0], vocabulary.len()
    return csr_array((kept.data, places[known].take(kept.indices), kept.indptr), shape=shape)
