"""Any amount of English-like text, whose vocabulary goes on growing as real text's does.

It is a walk through the novels and speeches that, at every third word or so, jumps to another
place with the same word. Their rarest words are replaced by made-up ones from a Zipf tail with no
end, which gives Heaps's law with an exponent of about 0.6.
"""

# ruff: noqa: NPY002 (inside Numba, the module's functions are the fast ones)
from functools import cache
from pathlib import Path

import numba
import numpy as np

import lexiscope as ls
from benchmarks import inputs
from lexiscope.runtime.strings import packed

SOURCES = [inputs.NOVELS, inputs.DATA / "speeches" / "state_of_the_union.zip"]
DOCUMENT_TOKENS = 25_000
"""As in the British National Corpus."""
_JUMP, _RARE, _HEAPS, _COMMON_RANKS = 0.35, 10, 0.65, 1500
_CONSONANTS, _VOWELS = (np.frombuffer(s, np.uint8) for s in (b"bcdfghklmnprstvw", b"aeio"))


@numba.njit
def _write(seed, ids, ends, is_rare, index_offsets, index_positions, text, offsets, out):
    np.random.seed(seed)
    at, size = np.random.randint(ids.size), 0
    for _ in range(DOCUMENT_TOKENS):
        word = ids[at]
        if is_rare[word]:
            tail = np.random.pareto(1 / _HEAPS - 1)
            rank = 64 + int(min(_COMMON_RANKS * tail, 1e15))
            while rank:
                out[size], out[size + 1] = _CONSONANTS[rank % 16], _VOWELS[rank // 16 % 4]
                size, rank = size + 2, rank // 64
        else:
            spelling = text[offsets[word] : offsets[word + 1]]
            out[size : size + spelling.size] = spelling
            size += spelling.size
        out[size] = ord("\n") if ends[at] else ord(" ")
        size += 1
        if np.random.random() < _JUMP:
            at = index_positions[np.random.randint(index_offsets[word], index_offsets[word + 1])]
        at = (np.int64(at) + 1) % ids.size
    out[size - 1] = ord("\n")
    return size


@cache
def _source():
    corpus = ls.read(SOURCES)
    words, ends = corpus.layers["word"], np.zeros(corpus.n_tokens, np.bool_)
    ends[corpus.sentence_offsets[1:] - 1] = True
    index = [array.astype(np.int64) for array in words.index]
    return words.ids, ends, words.type_counts() <= _RARE, *index, *packed(words.vocabulary)


def documents(tokens: int) -> Path:
    """A folder of texts, a sentence a line with spaces between the tokens. It is made once."""
    folder = inputs.CACHE / f"synthetic-{tokens}"
    if not folder.exists():
        draft, out = folder.with_suffix(".draft"), np.empty(40 * DOCUMENT_TOKENS, np.uint8)
        draft.mkdir(parents=True, exist_ok=True)
        for k in range(tokens // DOCUMENT_TOKENS):
            name = f"{'reference' if k % 5 else 'target'}-{k}.txt"
            (draft / name).write_bytes(out[: _write(k, *_source(), out)].data)
        draft.rename(folder)
    return folder


def one_file(tokens: int) -> Path:
    files = sorted(documents(tokens).iterdir())
    return inputs.cached(f"synthetic-{tokens}.txt", lambda: "".join(map(Path.read_text, files)))
