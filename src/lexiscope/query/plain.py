"""Plain queries: words and phrases with wildcards, gaps, alternatives, `{lemma}` and `word_TAG`."""

import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.keeping import for_all_groups
from lexiscope.corpus.layer import Layer
from lexiscope.corpus.multiword import Multiword
from lexiscope.corpus.terms import keeps_case
from lexiscope.errors import ParameterError
from lexiscope.query.criteria import ANY, Both, Criterion, Either, Types, combined
from lexiscope.query.labels import lacking
from lexiscope.query.matching import find
from lexiscope.query.patterns import Chain, Choice, Pattern, Repeat, Token
from lexiscope.query.tags import tagged
from lexiscope.runtime.arrays import Mask
from lexiscope.runtime.notes import log
from lexiscope.text.normalizing import normalized_word

GAP_TOKENS = 4
_LONGEST_JOINED, _MOST_WAYS = 40, 6

_SYMBOL = re.compile(r"\\[*?\\|(){}_. ]|.", re.DOTALL)
_GROUP = re.compile(r"(?<![^ \t\r\n])\(((?:\\.|[^()\\|])*(?:\|(?:\\.|[^()\\|])*)+)\)(?![^ \t\r\n])")
_REPEATED = re.compile(r"\*\{(\d{1,4})(?:,(\d{1,4}))?\}")
_WILDCARDS = {"*": ".*", "?": r"(?:\P{M}\p{M}*)"}
_AS_LETTERS = {"*": "\ua732", "?": "\ua733"}
"""Stand-ins by which wildcards go through the tokenizer as parts of words."""

Symbols = list[str]
"""Characters, of which an escaped one keeps its backslash."""


def escaped(text: str) -> str:
    """A query for exactly this text, whatever signs it has."""
    return re.sub(r"[*?\\|(){}_]|\.(?=\.\.)", r"\\\g<0>", text)


def _split(symbols: Symbols, separators: str) -> list[Symbols]:
    return [list(run) for parts, run in groupby(symbols, lambda s: s in separators) if not parts]


class PlainParser:
    def __init__(self, corpus: Corpus, layer: str, case_sensitive: bool, punctuation: bool) -> None:
        self.corpus, self.layer = corpus, layer
        self.case_sensitive, self.punctuation = case_sensitive, punctuation
        corpus.layer(layer)
        is_split = corpus.settings.get("words_split") or "conllu_before" in corpus.verbatim
        self.has_split_words = layer == "word" and bool(is_split)

    def pattern(self, query: str) -> Pattern:
        pieces: list[Symbols | Pattern] = []
        for k, part in enumerate(_GROUP.split(query)):
            symbols = _SYMBOL.findall(part)
            pieces += [self._group(symbols)] if k % 2 else _split(symbols, " \t\r\n")
        options = [list(run) for is_bar, run in groupby(pieces, lambda p: p == ["|"]) if not is_bar]
        return self._choice([self._chain(option) for option in options or [pieces]])

    def _group(self, symbols: Symbols) -> Pattern:
        options = [_split(option, " \t\r\n") for option in _split(symbols, "|")]
        group = self._choice([self._chain(list(option)) for option in options if option])
        is_optional = not all(options) or "|" in (symbols[0], symbols[-1])
        return Repeat(group, 0, 1) if is_optional else group

    def _choice(self, options: list[Chain]) -> Pattern:
        singles = [
            o.parts[0].criterion
            for o in options
            if len(o.parts) == 1 and isinstance(o.parts[0], Token)
        ]
        if len(singles) == len(options):
            return Token(combined(Either, singles))
        return options[0] if len(options) == 1 else Choice(tuple(options))

    def _chain(self, pieces: list[Symbols | Pattern]) -> Chain:
        parts: list[Pattern] = []
        for k, piece in enumerate(pieces):
            if not isinstance(piece, list):
                parts.append(piece)
            elif "".join(piece) == "..." and 0 < k < len(pieces) - 1:
                parts.append(Repeat(Token(ANY), 0, GAP_TOKENS))
            elif found := _REPEATED.fullmatch("".join(piece)):
                least, most = sorted((int(found[1]), int(found[2] or found[1])))
                parts.append(Repeat(Token(self._spelt(["*"], self.layer)), least, most))
            else:
                parts += self._piece(piece)
        return Chain(tuple(parts))

    def _piece(self, symbols: Symbols) -> list[Pattern]:
        """The tokens of text between spaces, which may be several, such as `door,`."""
        text = "".join(symbols)
        whole = self._types(symbols, self.layer)
        if not whole.any() and not re.fullmatch(r"[A-Za-z0-9*?]+", text):
            if not {"{", "_"} & {*symbols} and len(options := _split(symbols, "|")) > 1:
                return [self._choice([Chain(tuple(self._piece(option))) for option in options])]
            if criterion := self._annotated(symbols):
                return [Token(criterion)]
            if self.layer == "word" and self.corpus.settings.get("input_format") == "text":
                tokens = _tokens(symbols)
                if len(tokens) > 1:
                    return [self._word(token, self._types(token, "word")) for token in tokens]
        if keeps_case(self.layer, False) and not whole.any():
            message = lacking("token", self.layer, text, self.corpus.layer(self.layer).vocabulary)
            log.warning("%s%s.", message[0].upper(), message[1:])
        if text.isalpha() and len(text) <= 6 and self._has(f"{text}.", self.layer):
            log.info('"%s." is another word here; search for it with its period.', text)
        return [self._word(symbols, whole)]

    def _word(self, symbols: Symbols, whole: Mask) -> Pattern:
        """A token; or the words, such as `do` and `n't`, into which a treebank splits it."""
        token, is_wild = Token(self._spelt(symbols, self.layer, whole)), _WILDCARDS.keys() & symbols
        if not self.has_split_words or (is_wild and whole.any() and "-" not in symbols):
            return token
        chains = [*self._multiword(symbols)]
        if len(symbols) <= _LONGEST_JOINED and not (whole.any() and "".join(symbols).isalpha()):
            chains += map(self._touching, self._cuts(symbols, by_hyphens=bool(is_wild)))
        chains = [chain for chain in chains if len(find(self.corpus, chain))]
        options: list[Pattern] = [token] * bool(whole.any()) + [*chains]
        return Choice(tuple(options)) if len(options) > 1 else next(iter(options), token)

    def _multiword(self, symbols: Symbols) -> Iterator[Chain]:
        if found := Multiword.of(self.corpus):
            forms = found.layer.derived("forms", lambda: Layer(found.layer.ids, found.forms))
            fits = self._types_of(symbols, forms, self.case_sensitive) & (found.widths > 1)
            for width in np.unique(found.widths[fits]).clip(max=_LONGEST_JOINED).tolist():
                first = Token(Types(found.layer, fits & (found.widths == width)))
                yield Chain((first, *[Token(ANY)] * (width - 1)))

    def _cuts(self, symbols: Symbols, *, by_hyphens: bool) -> list[list[Symbols]]:
        """Ways to spell a token with several of the corpus's words, those with the fewest first."""
        if by_hyphens:
            parts = [list(run) for _, run in groupby(symbols, "-".__eq__)]
            return [parts] * (len(parts) > 1)
        ways: list[list[list[Symbols]]] = [[[]]]
        for stop in range(1, len(symbols) + 1):
            starts = (
                k
                for k in range(stop)
                if ways[k] and self._has(_literal_text(symbols[k:stop]), "word")
            )
            found = ([*way, symbols[k:stop]] for k in starts for way in ways[k])
            ways.append(sorted(found, key=len)[:_MOST_WAYS])
        return [way for way in ways[-1] if len(way) > 1]

    def _touching(self, parts: list[Symbols]) -> Chain:
        spacing = self.corpus.spacing
        touching = Types(spacing, (spacing.vocabulary == "").to_numpy())
        first, *rest = (self._spelt(part, "word") for part in parts)
        return Chain((Token(first), *(Token(Both((part, touching))) for part in rest)))

    def _annotated(self, symbols: Symbols) -> Criterion | None:
        """The criterion of `a|b`, `{lemma}` or `word_TAG`, if this is one of them."""
        if "_" in symbols[:-1]:
            place = len(symbols) - 2 - symbols[-2::-1].index("_")
            word, tag = symbols[:place], _literal_text(symbols[place + 1 :])
            if "coarse" in self.corpus.layer_names or tag.isupper():
                stem = [self._annotated(word) or self._spelt(word, self.layer)] if word else []
                return combined(Both, [*stem, tagged(self.corpus, tag)])
        is_lemma = (
            symbols[0] == "{"
            and symbols[-1] == "}"
            and len(symbols) > 2
            and "}" not in symbols[:-1]
        )
        options = _split(symbols[1:-1] if is_lemma else symbols, "|")
        if is_lemma:
            return combined(Either, [self._spelt(option, "lemma") for option in options])
        if len(options) > 1:
            return combined(
                Either, [self._annotated(o) or self._spelt(o, self.layer) for o in options]
            )
        return None

    def _spelt(self, symbols: Symbols, layer: str, types: Mask | None = None) -> Criterion:
        spelt = Types(
            self.corpus.layer(layer), self._types(symbols, layer) if types is None else types
        )
        if self.punctuation or not _WILDCARDS.keys() & symbols:
            return spelt
        word = self.corpus.layers["word"]
        return combined(Both, [spelt, Types(word, word.is_word)])

    def _has(self, text: str, layer: str) -> bool:
        exact = keeps_case(layer, self.case_sensitive)
        return self.corpus.layer(layer).types_of(text, case_sensitive=exact).size > 0

    def _types(self, symbols: Symbols, layer: str) -> Mask:
        values, exact = self.corpus.layer(layer), keeps_case(layer, self.case_sensitive)
        types = self._types_of(symbols, values, exact)
        if exact and not self.case_sensitive and not types.any():  # a tag in another case
            return self._types_of(symbols, values, False)
        return types

    def _types_of(self, symbols: Symbols, layer: Layer, case_sensitive: bool) -> Mask:
        if not _WILDCARDS.keys() & symbols:
            types = np.zeros(layer.n_types, dtype=np.bool_)
            types[layer.types_of(_literal_text(symbols), case_sensitive=case_sensitive)] = True
            return types
        term_of_type, terms = layer.folding(case_sensitive=case_sensitive)
        symbols = _SYMBOL.findall(normalized_word("".join(symbols), case_sensitive=case_sensitive))
        pattern = "".join(_WILDCARDS.get(symbol) or _literal(symbol[-1]) for symbol in symbols)

        def fitting() -> Mask:
            return terms.str.contains(f"(?s)^{pattern}$").to_numpy()[term_of_type]

        try:
            return for_all_groups(terms, pattern, fitting)
        except pl.exceptions.ComputeError as error:
            raise ParameterError("the query has too many wildcards in one word") from error


def _literal_text(symbols: Symbols) -> str:
    return "".join(symbol[-1] for symbol in symbols)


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
