"""Bracketed trees, as in the Penn Treebank.

The layer `tree` holds each token's part of the brackets, as in CoNLL-2012: `(S(NP*`, `*)`. Empty
elements (`-NONE-`) are left out, with any phrase that has nothing else in it.
"""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from lexiscope.corpus.builder import CodedBlock, Column
from lexiscope.formats.annotated.token_rows import TokenRows
from lexiscope.formats.blocks.building import Malformed, TextFormat, interned, respelt
from lexiscope.formats.blocks.tokens import line_spacing
from lexiscope.formats.sources.opened import Document, Opened
from lexiscope.runtime.arrays import Bytes, Ids, Positions
from lexiscope.runtime.kernels import i64, inline, kernel, load_word
from lexiscope.text.blocks import TextBlock
from lexiscope.text.interning import Interner

MAX_DEPTH = 2000
TREE_LAYERS = ("word", "xpos", "tree")

_OPEN, _CLOSE, _SPACE, _STAR, _NEWLINE = b"() *\n"
_NONE = np.uint64(int.from_bytes(b"-NONE-", "little"))
_SIX_BYTES = np.uint64((1 << 48) - 1)
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}
_BRACKET_NAME = re.compile("|".join(_BRACKETS))
_FAULTS = (
    "",
    "this tree is never closed",
    "a bracket closes that was not opened",
    "a word must stand alone in brackets with its tag, as in (NN owl)",
    f"this tree is nested more than {MAX_DEPTH:,} deep",
)


@inline
def _skip_space(data: Bytes, at: int, end: int) -> int:
    while at < end and data[at] <= _SPACE:
        at += 1
    return at


@inline
def _name_end(data: Bytes, at: int) -> int:
    while data[at] > _SPACE and data[at] != _OPEN and data[at] != _CLOSE:
        at += 1
    return at


@kernel
def _parse(
    data: Bytes,
    at: int,
    end: int,
    labels: Positions,
    tokens: Ids,
    bits: Bytes,
    count: int,
    used: int,
) -> tuple[int, int, int, int]:
    """Read one piece's trees into rows of `tokens`: where the word and the tag start and stop,
    where the brackets start in `bits`, and whether a tree starts. Gives the tokens and the bytes of
    `bits` so far, a fault and its place."""
    depth, written, root, fresh = 0, 0, at, True
    while True:
        at = _skip_space(data, at, end)
        if at >= end:
            return count, used, i64(depth > 0), root
        if data[at] == _CLOSE:
            if depth == 0:
                return count, used, 2, at
            if written == depth:
                written -= 1
                bits[used] = _CLOSE
                used += labels[written, 1] > labels[written, 0]
            depth, at = depth - 1, at + 1
            continue
        if data[at] != _OPEN:
            return count, used, 3, at
        if depth == 0:
            root, fresh = at, True
        label = _skip_space(data, at + 1, end)
        label_end = _name_end(data, label)
        at = _skip_space(data, label_end, end)
        if at >= end or data[at] in (_OPEN, _CLOSE):
            if depth == MAX_DEPTH:
                return count, used, 4, root
            labels[depth, 0], labels[depth, 1] = label, label_end
            depth += 1
            continue
        word, word_end = at, _name_end(data, at)
        at = _skip_space(data, word_end, end) + 1
        if data[at - 1] != _CLOSE:
            return count, used, 3, word
        if label_end - label == 6 and load_word(data, label) & _SIX_BYTES == _NONE:
            continue
        row = tokens[count]
        row[0], row[1], row[2], row[3] = word, word_end, label, label_end
        row[4], row[5] = used, fresh
        for level in range(written, depth):
            bits[used] = _OPEN
            used += labels[level, 1] > labels[level, 0]  # the outer bracket has no label
            for k in range(labels[level, 0], labels[level, 1]):
                bits[used] = data[k]
                used += 1
        bits[used] = _STAR
        count, used, written, fresh = count + 1, used + 1, depth, False


def unescaped_slashes(column: Column) -> Column:
    return respelt(column, b"\\", lambda word: word.replace("\\/", "/").replace("\\*", "*"))


def escaped_slashes(word: pl.Expr) -> pl.Expr:
    """So that a backslash of the word's own is not taken for Penn's escape."""
    return word.str.replace_all(r"\\[/*]", "\\$0")


def _with_brackets(text: str) -> str:
    return _BRACKET_NAME.sub(lambda found: _BRACKETS[found[0]], text)


def _tag_with_brackets(tag: str) -> str:
    """`-LRB-` is a tag of Penn's, but `$-LRB-` is the `$(` of German treebanks."""
    return tag if tag in _BRACKETS else _with_brackets(tag)


def _code(block: TextBlock) -> CodedBlock:
    tokens, bits = np.empty((block.data.size // 5 + 1, 6), np.int32), np.empty_like(block.data)
    labels, piece_tokens, count, used = np.empty((MAX_DEPTH, 2), np.int64), [], 0, 0
    for start, stop in zip(block.starts.tolist(), block.stops.tolist(), strict=True):
        piece_tokens.append(count)
        count, used, fault, at = _parse(block.data, start, stop, labels, tokens, bits, count, used)
        if fault:
            raise Malformed(at, _FAULTS[fault])
    word_starts, word_stops, tag_starts, tag_stops, bit_starts, fresh = tokens[:count].T.copy()
    words = unescaped_slashes(interned(block, word_starts, word_stops))
    brackets = Interner()
    layers = {
        "word": respelt(words, b"B-", _with_brackets),
        "xpos": respelt(interned(block, tag_starts, tag_stops, 100), b"B-", _tag_with_brackets),
        "tree": Column(brackets.add(bits, bit_starts, np.append(bit_starts, used)[1:]), brackets),
    }
    sentences = np.flatnonzero(fresh)
    return CodedBlock(
        layers, line_spacing(count, sentences), sentences, np.searchsorted(sentences, piece_tokens)
    )


def _find_cut(buffer: bytearray, start: int, stop: int) -> int | None:
    """Before a line that starts with a bracket, where all before it are closed."""
    place = buffer.rfind(b"\n(", start, stop) + 1
    return place if place and buffer.count(b"(", 0, place) <= buffer.count(b")", 0, place) else None


TREES = TextFormat("trees", _code, _find_cut)


def read_trees(file: Opened) -> Iterator[Document]:
    if b"-NONE-" in file.start():
        file.note("Left out the empty elements (-NONE-) of {}", minor=True)
    yield Document(file.chunks(), TREES)


def tree_lines(rows: TokenRows) -> pl.Series:
    """A tree a line."""
    escapes = {bracket: name for name, bracket in _BRACKETS.items()} | dict.fromkeys(
        map(chr, range(33)), "_"
    )
    word, tag = (pl.col(name).str.replace_many(escapes) for name in ("word", "xpos"))
    word = escaped_slashes(word).str.replace(r"\\$", "\\ ")  # or NLTK takes `\)` for an escape
    around = pl.col("tree").str.extract_groups(r"^(.*)\*(\)*)$").struct
    opening = around.field("1").str.replace_all(r"\([^(]*", "$0 ")
    end = pl.when("last").then(pl.lit("\n")).otherwise(pl.lit(" "))
    line = pl.concat_str(
        opening,
        pl.format("({} {})", tag, word),
        around.field("2"),
        end,
        ignore_nulls=True,
    )
    return rows.table(TREE_LAYERS).select(line).to_series()
