"""Reading ARPA, as leniently as either KenLM or SRILM does, unless the file is plainly damaged."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.blocks.pieces import Piece, count_lines, cut, line_cut
from lexiscope.formats.blocks.tokens import split_lines
from lexiscope.formats.sources.decoding import NotText, decode
from lexiscope.formats.sources.streams import open_bytes
from lexiscope.lm.arpa_writing import COMMENT, LOG_ZERO
from lexiscope.lm.ngram_model import NgramModel
from lexiscope.lm.preparation import Preparation
from lexiscope.lm.trie import MAX_ORDER, BackoffTrie, Trie
from lexiscope.lm.vocabulary import END, MARKERS, MISSING, START, UNKNOWN, Vocabulary, table_of
from lexiscope.runtime.arrays import Bytes, Ids, Positions, Weights
from lexiscope.runtime.forks import single_threaded
from lexiscope.runtime.kernels import helper, i64, kernel
from lexiscope.runtime.notes import counted, log, progress
from lexiscope.runtime.threads import stream
from lexiscope.text.blocks import TextBlock
from lexiscope.text.interning import Interner

_NO_UNKNOWN = -100.0
_FEW = 3
"""IRSTLM leaves a few logarithms a little above 0, which KenLM's `-i` takes as 0."""
_HEADING = re.compile(rb"\\(?:data\\|end\\|(\d+)-grams:)[ \t]*(?:\r\n?|\n|\Z)")
_COUNT = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
_IRSTLM = re.compile(rb"\s*([iq]ARPA)\b")
_ALIASES = {
    UNKNOWN: ["<UNK>", "!!UNK", "<Unk>", "[UNK]"],
    START: ["<S>", "!ENTER", "!SENT_START"],
    END: ["</S>", "!EXIT", "!SENT_END"],
}
"""What CMU's toolkit, HTK and others call the markers."""
_LONGEST_PREAMBLE = 1 << 20
_MINUS, _PLUS, _POINT, _ZERO, _SMALL_E, _SMALL_I = b"-+.0ei"
_TENS = 10.0 ** np.arange(-300, 301)


@helper
def _number(data: Bytes, at: int, stop: int) -> float:
    """A decimal number, perhaps with an exponent, or -inf. NaN for anything else."""
    sign = -1.0 if data[at] == _MINUS else 1.0
    at += data[at] in (_MINUS, _PLUS)
    if sign < 0 and stop - at in (3, 8) and data[at] | 0x20 == _SMALL_I:
        return -np.inf
    value, digits, point, exponent = 0, 0, -1, 0
    while at < stop:
        digit = i64(data[at]) - _ZERO
        if 0 <= digit <= 9:
            exponent += value >= 10**17
            value, digits = value * 10 + digit if value < 10**17 else value, digits + 1
        elif data[at] == _POINT and point < 0:
            point = digits
        else:
            break
        at += 1
    if at < stop - 1 and data[at] | 0x20 == _SMALL_E:
        direction, power = -1 if data[at + 1] == _MINUS else 1, 0
        at += 1 + (data[at + 1] in (_MINUS, _PLUS))
        while at < stop and 0 <= i64(data[at]) - _ZERO <= 9:
            power, at = min(power * 10 + i64(data[at]) - _ZERO, 1000), at + 1
        exponent += direction * power
    if at < stop or digits == 0:
        return np.nan
    exponent -= digits - point if point >= 0 else 0
    return sign * value * _TENS[min(max(exponent, -300), 300) + 300]


@kernel
def _parse(
    data: Bytes,
    starts: Ids,
    stops: Ids,
    lines: Positions,
    numbers: Weights,
    word_starts: Ids,
    word_stops: Ids,
) -> int:
    """Fill in a row of numbers and of words for each line. Gives the first bad line, or -1."""
    n = word_starts.shape[1]
    for row in range(lines.size - 1):
        first, fields = lines[row], lines[row + 1] - lines[row]
        if fields not in (n + 1, n + 2):
            return row
        last = first + n + 1
        numbers[row, 0] = _number(data, i64(starts[first]), i64(stops[first]))
        numbers[row, 1] = (
            _number(data, i64(starts[last]), i64(stops[last])) if fields > n + 1 else 0
        )
        if not (numbers[row, 0] < np.inf and numbers[row, 1] < np.inf):
            return row
        for place in range(n):
            word_starts[row, place] = starts[first + 1 + place]
            word_stops[row, place] = stops[first + 1 + place]
    return -1


class _Entries(NamedTuple):
    """The lines of a piece of one order's section."""

    piece: Piece
    block: TextBlock
    lines: Positions
    """Which line of the piece each entry is on."""
    numbers: Weights
    starts: Ids
    stops: Ids

    def error(self, row: int, cause: str) -> InputError:
        number = int(self.lines[row])
        text = self.piece.text.splitlines()[number][:100].decode(errors="replace")
        return InputError(
            f"{self.piece.label}, line {self.piece.line + number:,}: {cause}: {text!r}"
        )


def _entries(n: int, piece: Piece) -> _Entries:
    block = TextBlock.of([piece.text])
    fields, line_starts, _ = split_lines(block)
    edges = np.append(line_starts, fields.starts.size)
    lines = np.flatnonzero(np.diff(edges))
    # A huge order in a damaged file must not be multiplied by the number of lines.
    rows = min(lines.size, fields.starts.size // (n + 1) + 1)
    numbers, spans = np.empty((rows, 2), np.float32), np.empty((2, rows, n), np.int32)
    entries = _Entries(piece, block, lines, numbers, *spans)
    bad = _parse(block.data, *fields, np.append(edges[lines], edges[-1]), numbers, *spans)
    if bad >= 0:
        raise entries.error(
            bad, f"expected a log probability, {counted(n, 'word')} and perhaps a back-off"
        )
    return entries


class _Sections:
    """A file's text, heading by heading."""

    def __init__(self, pieces: Iterator[Piece]) -> None:
        self._pieces, self._rest = pieces, next(pieces)
        self.heading: str | None = None
        self.line = 1

    def describes_format(self) -> bool:
        """Whether this `\\data\\` is only quoted: it has no counts, and another follows."""
        text = self._rest.text
        return not _COUNT.match(text.lstrip()) and b"\\data\\" in text

    def body(self) -> Iterator[Piece]:
        """The text up to the next heading, which is then in `heading`; None at the end."""
        piece: Piece | None = self._rest
        while piece is not None:
            text, self.line = piece.text, piece.line
            for found in _HEADING.finditer(text) if b"\\" in text else ():
                if text[: found.start()].rstrip(b" \t")[-1:] in (b"", b"\n", b"\r"):
                    yield piece._replace(text=text[: found.start()])
                    self.heading = found[0].decode().strip()
                    self.line += count_lines(text[: found.start()])
                    self._rest = piece._replace(text=text[found.end() :], line=self.line + 1)
                    return
            yield piece
            piece = next(self._pieces, None)
        self.heading, self.line = None, self.line + count_lines(text)


class _Reader:
    def __init__(self, sections: _Sections, label: str) -> None:
        self.sections, self.label = sections, label
        self.word_ids: Ids | None = None
        """The model's id for each word as written, if the markers have other names."""

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.label}, line {self.sections.line:,}: {cause}")

    def expect(self, heading: str) -> None:
        if self.sections.heading is None:
            raise self.error(f"the file ends before {heading}; it is cut short")
        if self.sections.heading != heading:
            raise self.error(f"expected {heading} but found {self.sections.heading}")

    def header(self) -> tuple[dict[str, Any], list[int]]:
        """What our own comment says, and the number of n-grams of each order."""
        preamble = b""
        while self.sections.heading != "\\data\\" or self.sections.describes_format():
            for piece in self.sections.body():  # CMU's toolkit quotes the headings up here
                if len(preamble := preamble + piece.text) > _LONGEST_PREAMBLE:
                    break
            if variant := _IRSTLM.match(preamble):
                raise InputError(
                    f"{self.label} is in IRSTLM's own format {variant[1].decode()}, whose numbers "
                    "are not ARPA's; convert it with: compile-lm --text=yes MODEL OUT.arpa"
                )
            if self.sections.heading is None or len(preamble) > _LONGEST_PREAMBLE:
                raise InputError(f"{self.label} is not a language model: it has no \\data\\ line")
        comment = re.search(f"(?m)^{COMMENT}(.*)", preamble.decode())
        sizes: list[int] = []
        for piece in self.sections.body():
            for number, line in enumerate(bytes(piece.text).splitlines(), piece.line):
                found = _COUNT.fullmatch(line.strip())
                if found and int(found[1]) == len(sizes) + 1 <= MAX_ORDER:
                    sizes.append(int(found[2]))
                elif line.strip():
                    raise InputError(
                        f"{self.label}, line {number}: expected ngram {len(sizes) + 1}=COUNT"
                    )
        if not sizes:
            raise self.error("the header has no line such as ngram 1=COUNT")
        return json.loads(comment[1]) if comment else {}, sizes

    def check_size(self, n: int, found: int, promised: int) -> None:
        if self.sections.heading is None:
            raise self.error(
                f"the file ends after {found:,} of {promised:,} {n}-grams; it is cut short"
            )
        if found != promised:
            raise self.error(f"the header promises {promised:,} {n}-grams, and there are {found:,}")

    def unigrams(self, promised: int) -> tuple[Vocabulary, Weights]:
        interner = Interner.of(MARKERS)
        parts, seen = [], np.zeros(len(MARKERS), dtype=np.int64)
        for entries in stream(partial(_entries, 1), self.sections.body()):
            ids = interner.add(entries.block.data, entries.starts.ravel(), entries.stops.ravel())
            seen = np.pad(seen, (0, interner.size - seen.size))
            np.add.at(seen, ids, 1)
            if (twice := np.flatnonzero(seen[ids] > 1)).size:
                raise entries.error(twice[-1], "this word is listed twice")
            parts.append((ids, entries.numbers))
        self.check_size(1, int(seen.sum()), promised)
        numbers = np.zeros((interner.size, 2), dtype=np.float32)
        numbers[UNKNOWN, 0] = _NO_UNKNOWN
        for ids, rows in parts:
            numbers[ids] = rows
        self.written = vocabulary = Vocabulary.from_table(*table_of(interner))
        aliases = self._aliases(seen)
        if aliases:
            kept = np.ones(vocabulary.size, dtype=np.bool_)
            kept[list(aliases)] = False
            self.word_ids = np.cumsum(kept, dtype=np.int32) - 1
            for alias, marker in aliases.items():
                self.word_ids[alias], numbers[marker] = marker, numbers[alias]
            vocabulary, numbers = vocabulary.subset(kept), numbers[kept]
        numbers[START, 0] = -np.inf
        return vocabulary, numbers

    def _aliases(self, seen: Positions) -> dict[int, int]:
        """The words that stand for the markers that the file lacks."""
        aliases = {}
        for marker in np.flatnonzero(seen[: len(MARKERS)] == 0).tolist():
            ids = self.written.ids(_ALIASES[marker], MISSING)
            if (ids != MISSING).any():
                aliases[int(ids[ids != MISSING][0])] = marker
            elif marker == UNKNOWN:
                log.warning(
                    "%s has no <unk>, so as in KenLM unknown words get 10^-100.", self.label
                )
            else:
                raise InputError(f"{self.label} has no unigram {MARKERS[marker]}")
        return aliases

    def ngrams(self, trie: Trie, vocabulary: Vocabulary, promised: int) -> tuple[Trie, Weights]:
        n, first_context = trie.order + 1, trie.levels[-2]

        def place(piece: Piece) -> tuple[Positions, Weights]:
            entries = _entries(n, piece)
            spans = entries.starts.ravel(), entries.stops.ravel()
            ids = self.written.find(entries.block.data, *spans, MISSING)
            if ids.size and ids.min() == MISSING:
                raise entries.error(int(ids.argmin()) // n, "a word is not among the unigrams")
            if self.word_ids is not None:
                ids = self.word_ids.take(ids)
            contexts = trie.locate(ids.reshape(-1, n)[:, :-1])
            if ids.size and contexts.min() < 0:
                raise entries.error(
                    int(contexts.argmin()), f"the context is not among the {n - 1}-grams"
                )
            return (contexts - first_context) * vocabulary.size + ids[n - 1 :: n], entries.numbers

        parts = []
        with progress(f"Reading {n}-grams", promised) as advance:
            for part in stream(place, self.sections.body()):
                parts.append(part)
                advance(part[0].size)
        keys, numbers = (np.concatenate(column) for column in zip(*parts, strict=True))
        self.check_size(n, keys.size, promised)
        if not (keys[1:] > keys[:-1]).all():
            order = np.argsort(keys)
            keys, numbers = keys.take(order), numbers.take(order, axis=0)
        contexts, words = np.divmod(keys, vocabulary.size)
        trie = trie.extended(contexts + first_context, words.astype(np.int32))
        if (twice := np.flatnonzero(keys[1:] == keys[:-1])).size:
            rows = next(
                rows[twice[0] - which.start]
                for which, rows in trie.ngrams(n)
                if twice[0] < which.stop
            )
            raise self.error(f"{' '.join(vocabulary.words.gather(rows))!r} is listed twice above")
        return trie, numbers

    def model(self) -> NgramModel:
        try:
            facts, sizes = self.header()
            preparation = Preparation(**facts.get("preparation", {}))
            settings, is_unigram = dict(facts.get("settings", {})), facts.get("order") == 1
        except (ValueError, TypeError, AttributeError, ParameterError) as error:
            raise InputError(f"{self.label}: the line {COMMENT!r} is damaged") from error
        self.expect("\\1-grams:")
        vocabulary, unigrams = self.unigrams(sizes[0])
        trie, levels = Trie.of_unigrams(vocabulary.size), [unigrams]
        for n, size in enumerate(sizes[1:], 2):
            self.expect(f"\\{n}-grams:")
            longer, numbers = self.ngrams(trie, vocabulary, size)
            if size or not is_unigram:
                trie, levels = longer, [*levels, numbers]
        self.expect("\\end\\")
        for _ in self.sections.body():  # to the end, where a compressed file has its checksum
            pass
        if self.sections.heading is not None:
            raise self.error("a model goes on after \\end\\; were two files joined? See `lm mix`")
        probabilities = np.concatenate([numbers[:, 0] for numbers in levels])
        backoffs = np.concatenate([unigrams[:0, 1], *(numbers[:, 1] for numbers in levels[:-1])])
        if positive := int(np.count_nonzero(probabilities > 0)):
            if positive > max(_FEW, probabilities.size // 10):
                raise InputError(
                    f"{self.label}: {positive:,} of its {probabilities.size:,} n-grams have a "
                    "number above 0, so these are not the log probabilities that ARPA has"
                )
            log.warning("%s: took %s above 0 as 0.", self.label, counted(positive, "logarithm"))
            np.minimum(probabilities, 0, out=probabilities)
        if facts:  # ours, where this stands for a probability of 0
            probabilities[probabilities == LOG_ZERO] = backoffs[backoffs == LOG_ZERO] = -np.inf
        return NgramModel(
            BackoffTrie(trie, probabilities, backoffs), vocabulary, preparation, settings
        )


@single_threaded()
def read_arpa(path: Path) -> NgramModel:
    with open_bytes(path) as file:
        try:
            _, chunks = decode(file, str(path), None)
        except NotText as error:
            raise InputError(
                f"{path} is not a language model that Lexiscope reads; if it is one of KenLM's "
                "binary files, or another toolkit's, use the ARPA file that it was built from"
            ) from error
        return _Reader(_Sections(cut(chunks, line_cut, str(path))), str(path)).model()
