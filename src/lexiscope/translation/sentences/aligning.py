"""`align_sentences`: which sentences of a text and of its translation go together."""

import os
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.passages import passages
from lexiscope.errors import InputError, require_choice, require_within
from lexiscope.formats.options import format_by_ending
from lexiscope.formats.reading import is_stored, read
from lexiscope.formats.sources.streams import plain_name
from lexiscope.formats.texts_or_paths import refuse_file_names
from lexiscope.runtime.arrays import Positions, containing, merged_offsets
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, log
from lexiscope.translation.bitext import Bitext, Side, joined, tokenized
from lexiscope.translation.sentences import models

type Text = Corpus | PathLike | Iterable[str]
_DOUBTFUL = -1.0
"""A mean cost of a bead. Translations have from -5 to -20, and unrelated texts about 0."""


class _Cut(NamedTuple):
    """A text in units, each with its number in the input, where blank lines count too."""

    texts: pl.Series
    side: Side
    numbers: Positions


def align_sentences(
    source: Text,
    target: Text,
    *,
    method: str = "lexical",
    unit: str | None = None,
    min_probability: float | None = None,
    encoding: str | None = None,
) -> pl.DataFrame:
    """Pair the sentences of a text with those of its translation, in any two languages.

    Args:
        source, target: A file or folder that `read` takes, a corpus, or a list of sentences.
        method: `length` is Gale and Church's model. `lexical` also goes by numbers, names,
            cognates and a dictionary that it learns from the two texts.
        unit: `lines` if the files have a sentence a line, or `sentences` to cut running text. By
            default, whichever they look like.
        min_probability: Give only the beads with two sides that are at least this likely.
        encoding: The files' encoding, if it should not be detected.

    Returns:
        A row for each bead, which together have every sentence once and in order: `shape`, such
        as `1-2`; its `probability`; `source` and `target`; and the units of each, counted from 0,
        from `source_start` up to but not including `source_stop`, and likewise for the target.
    """
    require_choice("method", method, ("lexical", "length"))
    require_choice("unit", unit or "lines", ("lines", "sentences"))
    require_within(0, 1, min_probability=min_probability)
    cuts = _cuts((source, target), unit, encoding)
    sentences = cuts[0].texts, cuts[1].texts
    if method == "length":
        path = models.by_length(sentences)
    else:
        path = models.by_words(sentences, Bitext(cuts[0].side, cuts[1].side))
    steps = np.diff(path.cells, axis=0)
    columns = {"shape": [f"{a}-{b}" for a, b in steps.tolist()], "probability": path.probabilities}
    places: dict[str, Positions] = {}
    for side, (name, cut) in enumerate(zip(("source", "target"), cuts, strict=True)):
        edges = path.cells[:, side]
        columns[name] = joined(cut.texts, edges)
        stops = np.append(0, cut.numbers + 1)[edges[1:]]
        starts = np.where(steps[:, side] > 0, np.append(cut.numbers, 0)[edges[:-1]], stops)
        places |= {f"{name}_start": starts, f"{name}_stop": stops}
    alone = (steps.min(axis=1) == 0).sum()
    log.info(
        "Paired %s with %s in %s; %s without a partner.",
        counted(sentences[0].len(), "sentence"),
        f"{sentences[1].len():,}",
        counted(len(steps) - alone, "bead"),
        counted(alone, "sentence"),
    )
    if method == "lexical" and len(steps) > 20 and path.cost > _DOUBTFUL * len(steps):
        log.warning("The beads are hardly better than chance: are the texts translations?")
    table = pl.DataFrame({**columns, **places})
    if min_probability is None:
        return table
    return table.filter((path.probabilities >= min_probability) & (steps.min(axis=1) > 0))


def _cuts(texts: tuple[Text, Text], unit: str | None, encoding: str | None) -> list[_Cut]:
    given = [(text, _as_corpus(text, encoding)) for text in texts]
    by_line = [unit == "lines" if unit else _has_lines(*own) for own in given]
    if unit is None and all(isinstance(text, str | os.PathLike) for text in texts):
        by_line = [all(by_line)] * 2
        log.info("Took each line as a sentence." if by_line[0] else "Cut the texts into sentences.")
    return [_cut(*own, by_line=lines) for own, lines in zip(given, by_line, strict=True)]


def _has_lines(text: Text, corpus: Corpus) -> bool:
    """A list is of sentences, and only a plain file's lines are its writer's."""
    if not isinstance(text, str | os.PathLike):
        return not isinstance(text, Corpus)
    name = os.fspath(text)
    is_plain = not (format_by_ending(plain_name(name)) or is_stored(name))
    return is_plain and _is_a_sentence_a_line(corpus)


def _as_corpus(text: Text, encoding: str | None) -> Corpus:
    if isinstance(text, str | os.PathLike):
        return read(text, encoding=encoding)
    if not isinstance(text, Corpus):
        refuse_file_names(text, as_files="give lexiscope.read({path})")
        text = tokenized(pl.Series(list(text), dtype=pl.String), tokenize=True)
    if not text.n_tokens:
        raise InputError("one of the texts is empty")
    return text


def _line_ends(corpus: Corpus) -> Positions:
    """How many stand before each token."""
    return corpus.spacing.vocabulary.str.count_matches(r"\r*\n|\r").to_numpy()[corpus.spacing.ids]


def _is_a_sentence_a_line(corpus: Corpus) -> bool:
    """Whether few sentences start inside a line, and few lines inside a sentence."""
    starts_line, word = _line_ends(corpus) > 0, corpus.layers["word"]
    starts = corpus.sentence_offsets[1:-1]
    inside = np.count_nonzero(~starts_line[starts[starts < corpus.n_tokens]])
    places = np.flatnonzero(starts_line[1:]) + 1
    is_lower = word.vocabulary.str.contains(r"^\p{Ll}").to_numpy()
    is_open = word.is_word | (word.vocabulary == ",").to_numpy()
    wrapped = np.count_nonzero(is_lower[word.ids[places]] & is_open[word.ids[places - 1]])
    is_wrapped = wrapped > 0.2 * places.size and starts.size > 0.1 * places.size
    return bool(inside <= 0.3 * places.size and not is_wrapped)


def _cut(given: Text, corpus: Corpus, *, by_line: bool) -> _Cut:
    if not by_line:
        offsets = np.unique(corpus.sentence_offsets)
        numbers = np.arange(offsets.size - 1)
    elif isinstance(given, Corpus | str | os.PathLike):
        ends = _line_ends(corpus)
        offsets = merged_offsets(np.flatnonzero(ends), corpus.document_offsets)
        numbers = np.cumsum(ends)[offsets[:-1]] + containing(corpus.document_offsets, offsets[:-1])
    else:
        offsets = np.unique(corpus.document_offsets)
        numbers = containing(corpus.document_offsets, offsets[:-1])
    texts = passages(corpus, offsets[:-1], offsets[1:])
    return _Cut(texts, Side.of(corpus)._replace(offsets=offsets), numbers.astype(np.int64))
