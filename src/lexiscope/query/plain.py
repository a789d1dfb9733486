"""Plain queries: words and phrases, with `*` for any letters and `?` for one."""

import re
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.terms import keeps_case
from lexiscope.errors import ParameterError
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Mask, containing
from lexiscope.runtime.notes import log
from lexiscope.text.normalizing import normalized_word

MAX_QUERY_CHARACTERS = 10_000

_SYMBOL = re.compile(r"\\[*?\\]|.", re.DOTALL)
_WILDCARDS = {"*": ".*", "?": r"(?:\P{M}\p{M}*)"}
_AS_LETTERS = {"*": "\ua732", "?": "\ua733"}
"""Stand-ins by which wildcards go through the tokenizer as parts of words."""


@dataclass(frozen=True)
class _Slot:
    """One token of a query."""

    types: Mask
    words_only: bool = False


def escaped(text: str) -> str:
    """A query for exactly this text, even if it has `*` or `?` in it."""
    return re.sub(r"[*?\\]", r"\\\g<0>", text)


def search(
    corpus: Corpus,
    query: str,
    *,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
) -> Spans:
    """Every place where the query's tokens stand in a row within a sentence, in corpus order.

    Hits may overlap, as n-grams do, so their number is the n-gram's count in a word list.
    """
    if len(query) > MAX_QUERY_CHARACTERS:
        raise ParameterError(f"a query may have {MAX_QUERY_CHARACTERS:,} characters at most")
    pieces = re.findall(r"[^ \t\r\n]+", query.encode(errors="replace").decode())
    if not pieces:
        raise ParameterError('the query is empty; give a word or a phrase, such as "knock* at"')
    matcher = _Matcher(corpus, layer, keeps_case(layer, case_sensitive), punctuation)
    slots = [slot for piece in pieces for slot in matcher.slots(piece)]

    source, word = corpus.layer(layer), corpus.layers["word"]
    rarest = min(range(len(slots)), key=lambda k: source.cost(slots[k].types))
    starts = source.find(slots[rarest].types) - rarest
    if len(slots) > 1:
        sentences = containing(corpus.sentence_offsets, starts + rarest)
        first, last = corpus.sentence_offsets[sentences], corpus.sentence_offsets[sentences + 1]
        starts = starts[(starts >= first) & (starts + len(slots) <= last)]
    for k, slot in enumerate(slots):
        if k != rarest:
            starts = starts[slot.types.take(source.ids.take(starts + k))]
        if slot.words_only:
            starts = starts[word.is_word.take(word.ids.take(starts + k))]
    return Spans(starts, starts + len(slots))


class _Matcher:
    """Finds the types that a piece of a query stands for."""

    def __init__(self, corpus: Corpus, layer: str, case_sensitive: bool, punctuation: bool) -> None:
        self.term_of_type, self.terms = corpus.layer(layer).folding(case_sensitive=case_sensitive)
        self.case_sensitive, self.punctuation = case_sensitive, punctuation
        self.splits = layer == "word" and corpus.settings.get("input_format") == "text"

    def slots(self, piece: str) -> list[_Slot]:
        """The slots of text between spaces, which may be several tokens, such as `door,`."""
        symbols = _SYMBOL.findall(piece)
        whole = self._slot(symbols)
        one_word = re.fullmatch(r"[A-Za-z0-9*?]+", piece)
        if self.splits and not one_word and not whole.types.any():
            tokens = _tokens(symbols)
            if len(tokens) > 1:
                return [self._slot(token) for token in tokens]
        if piece.isalpha() and len(piece) <= 6 and self._term(piece + ".") is not None:
            log.info('"%s." is another word here; search for it with its period.', piece)
        return [whole]

    def _normalized(self, text: str) -> str:
        return normalized_word(text, case_sensitive=self.case_sensitive)

    def _term(self, text: str) -> int | None:
        text = self._normalized(text)
        place = bisect_left(self.terms, text)
        return place if place < self.terms.len() and self.terms[place] == text else None

    def _slot(self, symbols: list[str]) -> _Slot:
        if not any(symbol in _WILDCARDS for symbol in symbols):
            term = self._term("".join(symbol[-1] for symbol in symbols))
            return _Slot(self.term_of_type == (-1 if term is None else term))
        symbols = _SYMBOL.findall(self._normalized("".join(symbols)))
        pattern = "".join(_WILDCARDS.get(symbol) or _literal(symbol[-1]) for symbol in symbols)
        try:
            matches = self.terms.str.contains(f"(?s)^{pattern}$").to_numpy()
        except pl.exceptions.ComputeError as error:
            raise ParameterError("the query has too many wildcards in one word") from error
        return _Slot(matches[self.term_of_type], words_only=not self.punctuation)


def _literal(character: str) -> str:
    # Lower-casing cannot tell whether a sigma before a wildcard ends its word.
    return "[σς]" if character in "σς" else pl.escape_regex(character)


def _tokens(symbols: list[str]) -> list[list[str]]:
    """The symbols of a query grouped as the corpus's tokenizer would group them."""
    from lexiscope.text.blocks import TextBlock, byte_offsets
    from lexiscope.text.scanner import scan

    text = "".join(_AS_LETTERS.get(symbol, symbol[-1]) for symbol in symbols)
    block = TextBlock.of([text.encode()])
    starts, stops = np.searchsorted(byte_offsets(text), np.array(scan(block)) - block.starts[0])
    return [symbols[start:stop] for start, stop in zip(starts, stops, strict=True)]
