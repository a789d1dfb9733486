"""Dense word vectors: the SVD of the words' weighted contexts, and word2vec's files."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.keeping import kept
from lexiscope.corpus.on_demand import annotating
from lexiscope.errors import InputError, ParameterError, require_at_least, require_within
from lexiscope.formats.word_lists import StopWords
from lexiscope.learn.rows import unit_rows
from lexiscope.meaning.contexts import Contexts, contexts_of
from lexiscope.meaning.reduction import MOST_DIMENSIONS, truncated_svd
from lexiscope.runtime.arrays import Counts, Weights
from lexiscope.runtime.files import PathLike, check_writable, replacing
from lexiscope.runtime.notes import counted, log

_ROUNDS, _WORDS_PER_DIMENSION, _ROWS_AT_ONCE = 3, 4, 10_000
_ENDINGS = (".txt", ".vec", ".bin")


def dense_vectors(corpus: Corpus, contexts: Contexts, dimensions: int, seed: int) -> Weights:
    """The rows of U, as unit vectors. Leaving Σ out gives the lesser dimensions an equal say, which
    suits similarity (Caron 2001); it also means that with as many dimensions as words, no two
    would be alike."""
    has_contexts = contexts.has_contexts()
    if not has_contexts.any():
        raise InputError("no word has a context that is typical of it; give more text")
    most = min(dimensions, max(int(has_contexts.sum()) // _WORDS_PER_DIMENSION, 2))

    def make() -> Weights:
        left = truncated_svd(contexts.weights, most, seed, _ROUNDS).left
        return unit_rows(left * has_contexts[:, None])

    found = kept(corpus, make, contexts, most, seed)
    if found.shape[1] < dimensions:
        log.warning("So few words bear only %s dimensions, not %s.", found.shape[1], dimensions)
    return found


@dataclass(frozen=True, eq=False, repr=False)
class WordVectors:
    """`array` has a row of length 1 for each of `words`, the commonest first, and `counts` says how
    often each occurs. `vectors["door"]` is a word's row."""

    words: pl.Series
    counts: Counts
    array: Weights

    def __contains__(self, word: str) -> bool:
        return self.words.index_of(word) is not None

    def __getitem__(self, word: str) -> Weights:
        if (row := self.words.index_of(word)) is None:
            raise InputError(f"{word!r} has no vector; see `vectors.words`")
        return self.array[row]

    def save(self, path: PathLike) -> None:
        """Write word2vec's format, which gensim, spaCy and others read: as text to `.txt` or
        `.vec`, and in binary to `.bin`; `.gz` may follow. A space in a word becomes `_`, and
        more follow if another word is spelt so."""
        from xopen import xopen

        write = self._write_binary if check_vectors_path(path) == ".bin" else self._write_text
        words = _without_spaces(self.words)
        with replacing(path) as draft, xopen(draft, "wb", compresslevel=1, threads=0) as file:
            file.write(b"%d %d\n" % self.array.shape)
            for start in range(0, words.len(), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                write(file, words[rows], self.array[rows])

    @staticmethod
    def _write_binary(file: IO[Any], words: pl.Series, rows: Weights) -> None:
        pairs = zip(words, rows.astype("<f4"), strict=True)
        file.write(b"".join(b"%s %s\n" % (word.encode(), row.tobytes()) for word, row in pairs))

    @staticmethod
    def _write_text(file: IO[Any], words: pl.Series, rows: Weights) -> None:
        table = pl.from_numpy(rows.round(6), orient="row").insert_column(0, words)
        lines = table.write_csv(include_header=False, separator=" ", quote_style="never")
        file.write(lines.encode())

    def __repr__(self) -> str:
        return "<WordVectors of {:,} words in {:,} dimensions>".format(*self.array.shape)


def _without_spaces(words: pl.Series) -> pl.Series:
    """Readers keep only one vector for a spelling, so no two may get the same."""
    written = words.str.replace_all(r"[\s\p{Cc}]", "_")
    changed = (written != words).arg_true()
    taken, spellings = {*words.filter(words.str.contains("_", literal=True))}, []
    for spelling in written.gather(changed):
        while spelling in taken:
            spelling += "_"
        taken.add(spelling)
        spellings.append(spelling)
    return written.scatter(changed, pl.Series(spellings, dtype=pl.String))


def check_vectors_path(path: PathLike) -> str:
    """Refuse a file that vectors cannot be saved as, before any long work. Gives its ending."""
    ending = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if ending not in _ENDINGS:
        raise ParameterError(
            f"cannot tell the format of {path}; end its name in .txt or .vec for word2vec's text, "
            "or in .bin for its binary"
        )
    check_writable(path)
    return ending


@annotating
def vectors(
    corpus: Corpus,
    *,
    dimensions: int = 300,
    window: int | None = None,
    relations: bool = False,
    min_count: int = 5,
    stopwords: StopWords = None,
    stem: str | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
    seed: int = 0,
) -> WordVectors:
    """A dense vector for each frequent word, by the SVD of its weighted contexts.

    The options are those of `similar`, which with the same `dimensions` compares these vectors.
    """
    require_within(1, MOST_DIMENSIONS, dimensions=dimensions)
    require_at_least(0, seed=seed)
    contexts = contexts_of(
        corpus,
        window=window,
        relations=relations,
        min_count=min_count,
        stopwords=stopwords,
        stem=stem,
        layer=layer,
        case_sensitive=case_sensitive,
    )
    array = dense_vectors(corpus, contexts, dimensions, seed)
    has_one: Any = array.any(axis=1)
    if not has_one.all():
        log.warning(
            "No vector for %s with no typical context.", counted(int((~has_one).sum()), "word")
        )
    return WordVectors(contexts.words.filter(has_one), contexts.counts[has_one], array[has_one])
