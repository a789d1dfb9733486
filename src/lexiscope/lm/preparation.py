"""How text becomes a model's tokens. A model keeps this, and scores all text the same way."""

import operator
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.passages import passages
from lexiscope.corpus.terms import keeps_case
from lexiscope.errors import InputError, ParameterError, require_choice
from lexiscope.formats.blocks.building import TextFormat
from lexiscope.formats.blocks.tokens import split_lines
from lexiscope.formats.from_strings import as_column, block_of
from lexiscope.formats.options import ReadOptions
from lexiscope.formats.reading import Source, from_texts, is_stored, read, source_paths
from lexiscope.formats.texts_or_paths import are_paths, listed_out, refuse_file_names
from lexiscope.lm.sequence import MarkedText
from lexiscope.lm.vocabulary import END, MARKERS, START, Vocabulary
from lexiscope.runtime.arrays import Ids, Integers, Mask, Positions, blocks, offsets_of
from lexiscope.runtime.forks import single_threaded
from lexiscope.runtime.spill import GrowingArray, allocate, computed
from lexiscope.text.blocks import BLOCK_BYTES, TextBlock
from lexiscope.text.normalizing import is_word, normalized

_REMEMBERED_WORDS, _SHORT_BYTES = 1 << 17, 1 << 13
UNITS = ("words", "characters")
SPACE = "▁"
"""Stands for white space inside a token, which an ARPA file could not hold."""

STEPS: dict[str, dict[str, Any]] = {
    "lower": {"fold_case": True},
    "upper": {"upper_case": True},
    "split": {"input_format": "text"},
    "no-punctuation": {"input_format": "text", "drop_punctuation": True},
    "as-is": {},
}
"""What a user may say was done to the text of a model that does not say so itself."""

type Texts = Corpus | os.PathLike[str] | Iterable[os.PathLike[str]] | Iterable[str | None]
"""A corpus, one or more `Path`s to read, one string, or a string for each document."""


def checked_texts(texts: Any, *, whole: bool = True) -> Any:
    """The `Texts` that a user gave, unless they may be names of files; see `refuse_file_names`."""
    refuse_file_names(texts := listed_out(texts), whole=whole)
    return texts


def are_strings(texts: Texts) -> bool:
    return not (isinstance(texts, Corpus) or are_paths(texts))


class Tokens(NamedTuple):
    """Prepared text. Several types may have one spelling."""

    types: Integers
    spellings: pl.Series
    sentence_offsets: Positions
    document_sentences: Positions

    def marked(self, word_of_type: Ids) -> MarkedText:
        return MarkedText.of(
            self.types, word_of_type, self.sentence_offsets, self.document_sentences
        )

    def sample(self, size: int) -> list[str]:
        """At most so many tokens, from all over the text."""
        places = np.linspace(0, self.types.size - 1, min(size, self.types.size)).astype(np.int64)
        return self.spellings.gather(self.types[places]).to_list()

    def without(self, dropped: Mask) -> "Tokens":
        edges, types = self.sentence_offsets, GrowingArray(self.types.dtype)
        offsets = allocate(edges.size, np.int64)
        for first, last in blocks(edges, BLOCK_TOKENS):
            own = slice(edges[first], edges[last])
            kept = ~dropped[own]
            offsets[first : last + 1] = offsets_of(kept)[edges[first : last + 1] - own.start] + len(
                types
            )
            types.append(self.types[own][kept])
        return self._replace(types=types.view(), sentence_offsets=offsets)


@dataclass(frozen=True)
class Preparation:
    """The defaults are what KenLM and SRILM do: tokens between spaces, as they are."""

    input_format: str = "tokens"
    token_pattern: str | None = None
    own_tokenizer: str | None = None
    """Its name, for messages. A model file never makes us run a function."""
    layer: str = "word"
    unit: str = "words"
    fold_case: bool = False
    drop_punctuation: bool = False
    upper_case: bool = False

    def __post_init__(self) -> None:
        require_choice("unit", self.unit, UNITS)
        require_choice("input format", self.input_format, ("text", "tokens"))
        if self.unit == "characters" and (self.layer != "word" or self.drop_punctuation):
            raise ParameterError(
                "a model of characters takes the text whole: all of the word layer"
            )

    @classmethod
    def of(cls, corpus: Corpus, **choices: Any) -> "Preparation":
        """The preparation that gives a corpus's own tokens."""
        corpus.layer(choices["layer"])
        settings = corpus.settings
        is_text = settings.get("input_format") == "text" and not settings.get("words_split")
        if not is_text or choices["layer"] != "word":
            return cls(**choices)
        return cls("text", settings.get("token_pattern"), settings.get("tokenizer"), **choices)

    def with_steps(self, steps: Sequence[str]) -> "Preparation":
        for step in steps:
            require_choice("preparation", step, STEPS)
        if {"lower", "upper"} <= set(steps):
            raise ParameterError("text is prepared as lower or as upper, not as both")
        return replace(self, **{k: value for step in steps for k, value in STEPS[step].items()})

    def read(self, source: Source, **options: Any) -> Corpus:
        """`lexiscope.read`, cutting the text as the model's was unless the options say how."""
        chosen = any(options.get(name) for name in ("input_format", "tokenizer", "token_pattern"))
        if not chosen and not any(map(is_stored, source_paths(source))):
            own = self._reading()
            options = {
                **options,
                "running_text": own["input_format"],
                "token_pattern": own["token_pattern"],
            }
        return read(source, **options)

    def corpus(self, texts: Texts) -> Corpus:
        """Any text as a corpus. One that was read in no chosen way is cut again in the model's."""
        if are_paths(texts):
            texts = self.read(texts)  # type: ignore[arg-type]
        if not isinstance(texts, Corpus):
            return from_texts(texts, **self._reading())
        as_default = self.input_format == "text" and not (self.token_pattern or self.own_tokenizer)
        if as_default or not texts.settings.get("default_format") or len(texts.layers) > 1:
            return texts
        return replace(from_texts(texts.texts(), **self._reading()), documents=texts.documents)

    def _reading(self) -> dict[str, Any]:
        if self.own_tokenizer:
            raise InputError(
                f"the model's text was cut by the tokenizer {self.own_tokenizer}; "
                "read this text with the same --tokenizer"
            )
        return {"input_format": self.input_format, "token_pattern": self.token_pattern}

    def marked(self, texts: Texts, vocabulary: Vocabulary) -> MarkedText:
        """Any text in a vocabulary's ids."""
        if self == Preparation() and isinstance(texts, pl.Series) and _is_small(texts):
            # Tokens that need no preparing are looked up where they lie, with no corpus between.
            block = block_of(texts)
            fields, line_starts, first_lines = split_lines(block)
            ids = vocabulary.find(block.data, *fields)
            if not ((ids == START) | (ids == END)).any() and block.data.all():
                offsets = np.append(line_starts, ids.size)
                documents = np.append(first_lines, line_starts.size)
                return MarkedText.of(ids, None, offsets, documents)
        elif self.unit == "words" and isinstance(texts, pl.Series) and _is_one_short(texts):
            sentences = self.sentences(texts.item())
            ids = vocabulary.ids([word for words in sentences for word in words])
            offsets = offsets_of(np.array([len(words) for words in sentences], np.int64))
            return MarkedText.of(ids, None, offsets, np.array([0, len(sentences)]))
        tokens = self.tokens(self.corpus(texts))
        return tokens.marked(vocabulary.ids(tokens.spellings))

    def tokens(self, corpus: Corpus) -> Tokens:
        if self.unit == "characters":
            return self._characters(corpus)
        # Tags may come as plain tokens, with no words beside them.
        bare = len(corpus.layers) == 1 and corpus.settings.get("input_format") == "tokens"
        layer, word = corpus.layer("word" if bare else self.layer), corpus.layers["word"]
        spellings = self.spell(layer.vocabulary)
        tokens = Tokens(layer.ids, spellings, corpus.sentence_offsets, corpus.document_sentences)
        dropped = _written_markers(layer.vocabulary, tokens)
        if self.drop_punctuation:
            markers = np.broadcast_to(False if dropped is None else dropped, word.ids.size)
            is_word = word.is_word
            dropped = computed(
                markers.size, np.bool_, lambda p: ~is_word.take(word.ids[p]) | markers[p]
            )
        return tokens if dropped is None else tokens.without(dropped)

    def _characters(self, corpus: Corpus) -> Tokens:
        lines = passages(corpus, corpus.sentence_offsets[:-1], corpus.sentence_offsets[1:])
        lines = self._normalized(lines)
        points = np.frombuffer(lines.str.join("").item().encode("utf-32-le"), "<u4")
        present = np.zeros(int(points.max(initial=0)) + 1, dtype=np.bool_)
        present[points] = True
        types = (np.cumsum(present, dtype=np.int32) - 1).take(points)
        spellings = _escaped(pl.Series(list(map(chr, np.flatnonzero(present))), dtype=pl.String))
        offsets = offsets_of(lines.str.len_chars().to_numpy())
        return Tokens(types, spellings, offsets, corpus.document_sentences)

    def _normalized(self, strings: pl.Series) -> pl.Series:
        if self.input_format == "text" or self.fold_case:
            strings = normalized(strings, case_sensitive=keeps_case(self.layer, not self.fold_case))
        return strings.str.to_uppercase() if self.upper_case else strings

    def spell(self, tokens: pl.Series) -> pl.Series:
        """Tokens as the model's vocabulary has them."""
        return _escaped(self._normalized(tokens))

    @cached_property
    def _format(self) -> TextFormat:
        return ReadOptions(**self._reading()).text_format

    def sentences(self, text: str, *, unfinished: bool = False) -> list[list[str]]:
        """The prepared sentences of one short text, without the fixed costs of a corpus.

        An `unfinished` text is a context, whose final space is a character too.
        """
        if self.unit == "characters":
            with single_threaded():
                types, spellings, offsets, _ = self._characters(self.corpus(as_column(text)))
                characters = spellings.gather(types).to_list()
            found = [characters[start:stop] for start, stop in pairwise(offsets)]
            if found and unfinished and text[-1] == " ":
                found[-1].append(SPACE)
            return found
        coded = self._format.code(TextBlock.of([text.encode(errors="replace")]))
        column = coded.layers["word"]
        written = list(map(column.types.string_list().__getitem__, column.ids.tolist()))
        edges = [*coded.sentence_starts.tolist(), len(written)]
        self.words(written)  # prepares all the new tokens at once
        return [self.words(written[start:stop]) for start, stop in pairwise(edges)]

    def words(self, tokens: list[str]) -> list[str]:
        """The prepared words of a sentence that is given as tokens."""
        tokens = tokens[tokens[:1] == [MARKERS[START]] :]
        tokens = tokens[: len(tokens) - (tokens[-1:] == [MARKERS[END]])]
        if len(known := self._words) > _REMEMBERED_WORDS:
            known = vars(self)["_words"] = {}  # a new one, as other threads may be using the old
        if new := [token for token in tokens if token not in known]:
            with single_threaded():
                spelt = self.spell(column := pl.Series(new)).to_list()
                kept = is_word(column).to_list() if self.drop_punctuation else [True] * len(new)
            known.update(zip(new, map(operator.mul, spelt, kept, strict=True), strict=True))
        return [word for token in tokens if (word := known[token])]

    @cached_property
    def _words(self) -> dict[str, str]:
        """The word for each token that was met; empty if it is dropped."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


def _is_small(texts: pl.Series) -> bool:
    return (
        texts.dtype == pl.String
        and not texts.has_nulls()
        and texts.str.len_bytes().sum() < 8 * BLOCK_BYTES
    )


def _is_one_short(texts: pl.Series) -> bool:
    """A pipeline scores record by record, and a corpus for each would take most of the time."""
    return texts.len() == 1 and isinstance(text := texts.item(), str) and len(text) < _SHORT_BYTES


def _escaped(tokens: pl.Series) -> pl.Series:
    """Spell what would break an ARPA file, or be taken for a marker, in another way."""
    if (some := tokens.str.contains(r"[ \t\n\r\x00]|^</?s>$").arg_true()).is_empty():
        return tokens
    spelt = tokens.gather(some).str.replace_all(r"[ \t\n\r\x00]", SPACE)
    return tokens.clone().scatter(some, spelt.str.replace(r"^</?s>$", r"\$0"))


def _written_markers(vocabulary: pl.Series, tokens: Tokens) -> Mask | None:
    """Which tokens are a `<s>` that starts its sentence or a `</s>` that ends it, if any can be."""
    start, end = (vocabulary.index_of(MARKERS[marker]) for marker in (START, END))
    if start is None and end is None:
        return None
    filled = np.flatnonzero(np.diff(tokens.sentence_offsets))
    firsts, lasts = tokens.sentence_offsets[filled], tokens.sentence_offsets[filled + 1] - 1
    found = allocate(tokens.types.size, np.bool_)
    found[firsts[tokens.types[firsts] == start]] = True
    found[lasts[tokens.types[lasts] == end]] = True
    return found
