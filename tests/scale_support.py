"""Texts and comparisons for the tests of budgets, appending and clusters."""

import numpy as np
from polars.testing import assert_frame_equal

import lexiscope as ls


def zipf_text(seed, tokens):
    random = np.random.default_rng(seed)
    words = np.char.add("w", (random.zipf(1.3, tokens) % 70_000).astype(str))
    gaps = random.choice([" ", ", ", ".\n\n"], tokens, p=[0.9, 0.04, 0.06])
    return "".join(np.char.add(words, gaps))


def write_documents(folder, count, tokens, first=0):
    folder.mkdir(exist_ok=True)
    for k in range(first, first + count):
        (folder / f"{1900 + k}-text.txt").write_text(zipf_text(k, tokens))
    return folder


def assert_same_corpus(one, other):
    assert_frame_equal(one.documents, other.documents)
    assert np.array_equal(one.sentence_offsets, other.sentence_offsets)
    assert np.array_equal(one.document_sentences, other.document_sentences)
    assert list(one.layers) == list(other.layers)
    for ours, theirs in zip(
        *([c.spacing, *c.layers.values(), *c.verbatim.values()] for c in (one, other)), strict=True
    ):
        assert ours.values().equals(theirs.values())


def assert_indexed(path):
    word = ls.read(path).layers["word"]
    assert np.array_equal(word.index.positions, np.argsort(word.ids, kind="stable"))
    assert np.array_equal(np.diff(word.index.offsets), np.bincount(word.ids))
