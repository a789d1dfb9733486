"""Writing ARPA, as strictly as KenLM and SRILM together require."""

import json
from functools import partial

import numpy as np

from lexiscope.formats.targets import writing_bytes
from lexiscope.lm.ngram_model import NgramModel
from lexiscope.lm.preparation import Preparation
from lexiscope.lm.vocabulary import START
from lexiscope.runtime.arrays import Bytes, Ids, Integers, Positions, Weights
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.kernels import i64, inline, kernel, load_word, prefetch, store_word
from lexiscope.runtime.notes import log, progress
from lexiscope.runtime.threads import stream

COMMENT = "# lexiscope "
"""Starts the line that says how a model's text is prepared; both toolkits pass over it."""
LOG_ZERO = -99.0
KENLM_ORDERS = 6

_LINES_AT_ONCE = 1 << 15
_TAB, _SPACE, _NEWLINE, _MINUS, _POINT, _ZERO = b"\t \n-.0"
_FOUR_DIGITS = np.frombuffer(b"".join(b"%04d" % k for k in range(10_000)), "<u4").astype(np.uint64)


@inline
def _write_number(out: Bytes, at: int, value: float) -> int:
    """A logarithm to seven decimals, which is as much as a float32 holds of one."""
    value = min(max(value, LOG_ZERO), -LOG_ZERO) if value != -100 else -100.0
    scaled = np.uint64(abs(value) * 1e7 + 0.5)
    if scaled == 0:
        out[at] = _ZERO
        return at + 1
    out[at] = _MINUS
    at += value < 0
    tens, rest = divmod(scaled, np.uint64(10**8))
    if tens > 9:
        out[at] = _ZERO + i64(tens) // 10
        at += 1
    out[at] = _ZERO + i64(tens) % 10
    at += i64(tens > 0)
    high, low = divmod(rest, np.uint64(10**4))
    store_word(out, at + 1, _FOUR_DIGITS[high] | _FOUR_DIGITS[low] << np.uint64(32))
    out[at], out[at + 1] = out[at + 1], _POINT
    return at + 9


@kernel
def _write_lines(
    words: Ids,
    children: Integers,
    probabilities: Weights,
    backoffs: Weights,
    text: Bytes,
    offsets: Positions,
    path: Positions,
    stop: int,
    out: Bytes,
) -> int:
    """Write nodes from the last of `path`, which has their ancestors, until `stop` or a full
    buffer. Gives the bytes written, and leaves in `path` how far it came."""
    at, n = 0, path.size
    while path[n - 1] < stop:
        node, line = path[n - 1], at
        for place in range(n - 2, -1, -1):
            while children[path[place] + 1] <= path[place + 1]:
                path[place] += 1
        if at + 32 > out.size:
            return at
        at = _write_number(out, at, 0.0 if node == START else np.float64(probabilities[node]))
        for place in range(n):
            own = path[place]
            if place >= n - 2:
                prefetch(offsets, i64(words[min(own + 16, words.size - 1)]))
                prefetch(text, offsets[np.uint32(words[min(own + 8, words.size - 1)])])
            word = np.uint32(words[own])
            first, length = offsets[word], offsets[word + 1] - offsets[word]
            if at + length + 32 > out.size:
                return line
            out[at] = _SPACE if place else _TAB
            for k in range(0, length, 8):
                store_word(out, at + 1 + k, load_word(text, first + k))
            at += 1 + length
        if node < backoffs.size:
            out[at] = _TAB
            at = _write_number(out, at + 1, np.float64(backoffs[node]))
        out[at] = _NEWLINE
        at += 1
        path[n - 1] += 1
    return at


def _lines(model: NgramModel, n: int, start: int) -> list[Bytes]:
    trie = model.ngrams.trie
    stop, path = min(start + _LINES_AT_ONCE, trie.levels[n]), np.full(n, start)
    for place in reversed(range(n - 1)):
        child = trie.children.dtype.type(path[place + 1])
        path[place] = np.searchsorted(trie.children, child, side="right") - 1
    written: list[Bytes] = []
    size = (stop - start) * (24 + 7 * n) + 64
    while path[-1] < stop:
        out = np.empty(size, dtype=np.uint8)
        used = _write_lines(*model.ngrams.arrays, *model.vocabulary.arrays[1:], path, stop, out)
        written.append(out[:used])
        size *= 1 if used else 4
    return written


def write_arpa(model: NgramModel, path: PathLike) -> None:
    trie = model.ngrams.trie
    # KenLM reads no unigram model, but it does read a bigram model without bigrams.
    sizes = trie.sizes + [0] * (model.order == 1)
    if model.order > KENLM_ORDERS:
        log.warning("KenLM reads orders above %d only if it was built for them.", KENLM_ORDERS)
    usual = model.settings.get("smoothing") not in ("stupid-backoff", "maximum-likelihood")
    usual &= not model.settings.get("as_is")
    header = ""
    if model.preparation != Preparation() or not usual or model.order == 1:
        header = f"{COMMENT}{json.dumps({**model.facts(), 'order': model.order})}\n"
    header += "\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1))
    with writing_bytes(path) as file, progress("Writing", trie.levels[-1]) as advance:
        file.write(header.encode())
        for n, size in enumerate(sizes, 1):
            file.write(f"\n\\{n}-grams:\n".encode())
            starts = range(trie.levels[n - 1], trie.levels[n - 1] + size, _LINES_AT_ONCE)
            for written in stream(partial(_lines, model, n), starts):
                for lines in written:
                    file.write(lines.data)
                advance(_LINES_AT_ONCE)
        file.write(b"\n\\end\\\n")
