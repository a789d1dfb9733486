"""The `Corpus`: token layers, spacing, sentences and documents."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.fields import Fields, as_list
from lexiscope.corpus.layer import NO_VALUE, Layer
from lexiscope.corpus.multiword import as_written, spellings_as_written
from lexiscope.errors import InputError, LexiscopeError, ParameterError, require_choice
from lexiscope.runtime.arrays import Counts, Positions, blocks, merged_offsets, offsets_of
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted
from lexiscope.runtime.strings import cut_text, packed
from lexiscope.runtime.threads import run_all
from lexiscope.text.tagsets import coarse_class, tagset_of

BLOCK_TOKENS = 1 << 18
"""How many tokens an analysis takes at a time: few enough to stay in the processor's cache."""
_ENOUGH_UNITS = 20
ANNOTATED_LAYERS = ("upos", "xpos", "coarse", "feats", "lemma", "head", "deprel", "entity")
"""Those that English text can be given."""


class MissingLayer(LexiscopeError):
    """A corpus lacks one of the `ANNOTATED_LAYERS`."""

    def __init__(self, name: str) -> None:
        super().__init__(f"the corpus has no layer {name}; `annotate` adds it")
        self.name = name


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Texts as arrays of ids. Get one from `lexiscope.read` or `lexiscope.from_texts`."""

    layers: Mapping[str, Layer]
    """`word`, and whatever annotation the texts came with."""
    spacing: Layer
    """What stood before each token."""
    sentence_offsets: Positions
    """The first token of each sentence, then the number of tokens."""
    document_sentences: Positions
    """The first sentence of each document, then the number of sentences."""
    documents: pl.DataFrame
    """A row per document. The column `document` is its name."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """How the texts were read."""
    notes: tuple[str, ...] = ()
    """What reading left out."""
    verbatim: Mapping[str, Layer] = field(default_factory=dict)
    """What a file had around its tokens, such as CoNLL-U's comments, kept to write it again."""

    @property
    def n_tokens(self) -> int:
        return int(self.sentence_offsets[-1])

    @property
    def n_sentences(self) -> int:
        """Sentences with at least one token: an empty line of `tokens` input is not counted."""
        return int(np.count_nonzero(np.diff(self.sentence_offsets)))

    @property
    def n_documents(self) -> int:
        return self.documents.height

    @cached_property
    def document_offsets(self) -> Positions:
        """The first token of each document, then the number of tokens."""
        return self.sentence_offsets[self.document_sentences]

    @cached_property
    def document_words(self) -> Counts:
        """The number of words in each document."""
        return self._count_words(self.document_offsets)

    def count_words(self, offsets: Positions) -> Counts:
        """The number of words between each offset and the next."""
        if np.array_equal(offsets, self.document_offsets):
            return self.document_words
        return self._count_words(offsets)

    def _count_words(self, offsets: Positions) -> Counts:
        word = self.layers["word"]
        edges = merged_offsets(offsets, np.arange(0, self.n_tokens, BLOCK_TOKENS))
        counts = np.zeros(edges.size - 1, dtype=np.int64)
        is_word = word.is_word

        def count(block: tuple[int, int]) -> None:
            first, last = block
            found = is_word.take(word.ids[edges[first] : edges[last]])
            inside = edges[first:last] - edges[first]
            counts[first:last] = np.add.reduceat(found, inside, dtype=np.int64)

        run_all(count, blocks(edges, BLOCK_TOKENS), "Counting words")
        return np.diff(offsets_of(counts)[np.searchsorted(edges, offsets)])

    def sampling_units(self) -> Positions:
        """Offsets of the documents, or if they are under 20, of 20 equal stretches cut at them too.

        Words cluster, so it is these, and not tokens, that vary independently.
        """
        if np.count_nonzero(self.document_words) >= _ENOUGH_UNITS:
            return self.document_offsets
        stretches = np.linspace(0, self.n_tokens, _ENOUGH_UNITS + 1).round().astype(np.int64)
        return merged_offsets(self.document_offsets, stretches)

    def layer(self, name: str) -> Layer:
        """A layer by name. With Brown, Penn or UD tags there is `coarse` too: their twelve
        classes."""
        if name not in self.layer_names:
            require_choice("layer", name, dict.fromkeys([*self.layer_names, *ANNOTATED_LAYERS]))
            raise MissingLayer(name)
        return self.layers.get(name) or self._coarse

    @cached_property
    def layer_names(self) -> list[str]:
        """Less any annotation that is a blank column of its file."""
        names = [
            name
            for name, layer in self.layers.items()
            if name not in ANNOTATED_LAYERS or layer.n_types != 1 or layer.vocabulary[0] != NO_VALUE
        ]
        return list(dict.fromkeys(names + ["coarse"] * bool({"xpos", "upos"} & {*names})))

    @cached_property
    def _coarse(self) -> Layer:
        for layer in filter(None, map(self.layers.get, ("upos", "xpos"))):
            if tagset := tagset_of(tags := layer.vocabulary.to_list()):
                return layer.respelt(pl.Series([coarse_class(tag, tagset) for tag in tags]))
        raise InputError("there are no coarse classes, as the tags are not Brown's, Penn's or UD's")

    def where(self, *conditions: str | pl.Expr, **values: Any) -> "Corpus":
        """The documents whose fields meet all the conditions, as a view of this corpus.

        `where(author="twain")`, `where(genre=["news", "fiction"])`, `where(year=range(1800,
        1850))`, `where("year=1800..1849")`, `where("date>=1990-06")`, `where(pl.col("year") % 4 ==
        0)`.
        """
        from lexiscope.corpus.conditions import where

        return where(self, conditions, values)

    def groups(self, by: Fields) -> Iterator[tuple[dict[str, Any], "Corpus"]]:
        """The values of some fields, as a dict, with their subcorpus; for each combination."""
        from lexiscope.corpus.views import groups

        return groups(self, as_list(by))

    def split(
        self, shares: Sequence[float] = (8, 1, 1), *, by: Fields = (), seed: int = 0
    ) -> list["Corpus"]:
        """The documents dealt at random into parts, such as train, dev and test.

        Near-duplicates stay in one part, as do the parts of a file that was read with `split`.
        With `by`, each part gets its share of each group.
        """
        from lexiscope.corpus.splitting import split

        return split(self, shares, as_list(by), seed)

    def text(self, document: int | str = 0) -> str:
        """A document's text up to its last token, by its name or its number from 0."""
        if isinstance(document, str):
            number = self.documents["document"].index_of(document)
        else:
            number = document if 0 <= document < self.n_documents else None
        if number is None:
            raise ParameterError(f"there is no document {document!r}; see `corpus.documents`")
        return self._texts(self.document_offsets[number : number + 2]).item()

    def texts(self, offsets: Positions | None = None) -> pl.Series:
        """The text of every document, or that between each of some offsets and the next."""
        offsets = self.document_offsets if offsets is None else offsets
        parts = [self._texts(offsets[a : b + 1]) for a, b in blocks(offsets, BLOCK_TOKENS)]
        return pl.concat([pl.Series(dtype=pl.String), *parts]).alias("text")

    def _texts(self, offsets: Positions) -> pl.Series:
        start, stop = int(offsets[0]), int(offsets[-1])
        ids, silent = as_written(self, slice(start, stop), offsets - start)
        gaps = self.spacing.values(start, stop).scatter(silent, "")
        data, bounds = packed(gaps + spellings_as_written(self).gather(ids))
        return cut_text(data.tobytes(), bounds[offsets - start])

    def save(self, path: PathLike) -> None:
        """Store the corpus with its index as a folder, which `lexiscope.read` opens at once."""
        from lexiscope.corpus.storage import save_corpus

        save_corpus(self, path)

    def __repr__(self) -> str:
        sizes = counted(self.n_documents, "document"), counted(self.n_tokens, "token")
        return f"<Corpus of {sizes[0]} and {sizes[1]}; layers: {', '.join(self.layers)}>"
