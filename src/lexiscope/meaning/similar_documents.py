"""The documents that are most like one of them, or like a new text."""

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import with_fields
from lexiscope.corpus.keeping import kept
from lexiscope.counts.matrix import matrix, places_in, with_columns_of
from lexiscope.errors import InputError
from lexiscope.formats.reading import from_texts
from lexiscope.learn.rows import dense_row, unit_rows
from lexiscope.meaning import neighbours
from lexiscope.meaning.document_vectors import DocumentVectors, weighted
from lexiscope.meaning.reduction import truncated_svd
from lexiscope.runtime.arrays import Weights
from lexiscope.runtime.notes import listed, log


def document_named(corpus: Corpus, name: str) -> int:
    """The document of this name; or else the only one that has it as its file's name, with or
    without the ending, or anywhere in its name."""
    names = corpus.documents["document"]
    lower, wanted = names.str.to_lowercase(), name.strip().lower().replace("\\", "/")
    bare = lower.str.replace("^.*/", "")
    for found in (
        names == name,
        (lower == wanted) | (bare == wanted) | (bare.str.replace(r"\..*", "") == wanted),
        bare == wanted.rpartition("/")[2],
        lower.str.contains(wanted, literal=True),
    ):
        if found.sum() == 1:
            return found.arg_true()[0]
        if found.any():
            raise InputError(
                f"{name!r} fits several documents: {listed(names.filter(found).to_list())}"
            )
    near = get_close_matches(name[:200], names.head(5000).to_list(), 3) or names.head(3).to_list()
    raise InputError(f"there is no document {name!r}; there are such as {', '.join(near)}")


@dataclass(frozen=True)
class DocumentSearch:
    corpus: Corpus
    weighting: str
    dimensions: int | None
    seed: int
    term_options: dict[str, Any]

    @property
    def vectors(self) -> DocumentVectors:
        return DocumentVectors.of(self.corpus, self.weighting, **self.term_options)

    def like_document(self, name: str, shared: int, top: int | None) -> pl.DataFrame:
        row = self._row(name)
        if self.corpus.n_documents < 2:
            raise InputError(
                "there is only one document, so no other is like it; cut the text into chapters "
                "with --split"
            )
        return self._like(dense_row(self.vectors.rows, row), row, shared, top)

    def like_text(self, text: str, shared: int, top: int | None) -> pl.DataFrame:
        vectors, settings = self.vectors, self.corpus.settings
        own = from_texts([text], token_pattern=settings.get("token_pattern"))
        counts, _, terms = matrix(own, **self.term_options)
        is_known = places_in(vectors.terms, terms) >= 0
        if not is_known.any():
            raise InputError("no word of the text is in the corpus, so no document is like it")
        if not is_known.all():
            log.warning("Not in the corpus: %s.", listed(terms.filter(~is_known).to_list()))
        row = with_columns_of(vectors.terms, counts, terms)
        query = weighted(row, self.weighting, vectors.term_weights)
        return self._like(dense_row(query, 0), None, shared, top)

    def shared_terms(self, name: str, versus: str) -> pl.DataFrame:
        vectors, first, second = self.vectors, self._row(name), self._row(versus)
        cosine = self._cosines(dense_row(vectors.rows, first))[second]
        log.info("The cosine of the two documents is %.3f.", cosine)
        return neighbours.overlap(vectors.rows, first, second, vectors.terms.to_frame("term"))

    def _row(self, name: str) -> int:
        row = document_named(self.corpus, name)
        if not self.vectors.rows[[row]].nnz:
            raise InputError(f"the document {name!r} has no words to compare")
        return row

    def _cosines(self, query: Weights) -> Weights:
        """In the latent space a text q lies at q V, which is (M q) U / Σ, so V is not needed."""
        vectors, dimensions = self.vectors, self.dimensions
        cosines = vectors.rows @ query
        if dimensions is None:
            return cosines
        axes = kept(
            self.corpus,
            lambda: truncated_svd(vectors.rows, dimensions, self.seed),
            *(vectors, dimensions, self.seed),
        )
        return axes.places() @ unit_rows((cosines @ axes.left / axes.values)[None])[0]

    def _like(
        self, query: Weights, itself: int | None, shared: int, top: int | None
    ) -> pl.DataFrame:
        vectors, cosines = self.vectors, self._cosines(query)
        rows = neighbours.nearest(cosines, itself, top, "documents")
        telling = query * ~vectors.unfit_for_names
        common = neighbours.in_common(vectors.rows, rows, telling, vectors.terms, shared)
        results = pl.DataFrame([neighbours.cosine_column(cosines[rows]), common.alias("shared")])
        return with_fields(self.corpus.documents[rows].drop("encoding", strict=False), results)
