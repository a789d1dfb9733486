"""With next to no memory, everything goes through the disk and comes out the same."""

import shutil
from collections import Counter
from functools import partial

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scale_support import assert_indexed, assert_same_corpus, write_documents, zipf_text
from support import naive_ngrams

import lexiscope as ls
from lexiscope.corpus import indexing, storage
from lexiscope.counts import tally
from lexiscope.lm import counting
from lexiscope.runtime import ranking, spill
from lexiscope.runtime.memory import budget, bytes_of


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    return write_documents(tmp_path_factory.mktemp("budget") / "texts", 20, 30_000)


@pytest.fixture(scope="module")
def corpus(texts):
    return ls.read(texts)


@pytest.fixture
def spills(monkeypatch, tmp_path):
    """Counts the spill files, and sees that none is ever there by name."""
    (folder := tmp_path / "spill").mkdir()
    monkeypatch.setenv("LEXISCOPE_SPILL", str(folder))
    made, new_file = [], spill._new_file

    def counting_files():
        file = new_file()
        made.append(list(folder.iterdir()))
        return file

    monkeypatch.setattr(spill, "_new_file", counting_files)
    yield made
    assert made and not any(made)


@pytest.mark.parametrize(
    "analysis",
    [
        ls.frequencies,
        partial(ls.frequencies, n=2, top=50),
        partial(ls.frequencies, n=3),
        partial(ls.frequencies, n=7, min_count=2),
        ls.collocations,
        partial(ls.collocations, n=3, measure="log-likelihood"),
        partial(ls.collocations, window=3, measure="conservative-log-ratio", min_count=1),
        partial(ls.collocations, node="w1"),
    ],
)
def test_counts_through_the_disk(corpus, spills, analysis):
    assert_frame_equal(analysis(corpus, memory="1M"), analysis(corpus), check_exact=True)


@pytest.mark.parametrize("n", [2, 5])
def test_spilled_counts_against_a_counter(corpus, spills, n):
    naive = sum(naive_ngrams(corpus, n), Counter())
    table = ls.frequencies(corpus, n=n, memory="1M")
    assert list(zip(table["term"], table["count"], strict=True)) == sorted(
        naive.items(), key=lambda item: (-item[1], item[0].split())
    )


def test_a_node_in_many_blocks_is_as_in_one(corpus, monkeypatch):
    several = ls.collocations(corpus, node="w1 *", window=8)
    monkeypatch.setattr("lexiscope.lexis.cooccurrence.BLOCK_TOKENS", 1 << 30)
    assert_frame_equal(several, ls.collocations(corpus, node="w1 *", window=8))


@pytest.mark.parametrize(
    "options",
    [{}, {"prune": [0, 1], "drop_punctuation": True}, {"smoothing": "good-turing", "order": 3}],
)
def test_a_model_through_the_disk(texts, spills, options):
    spilled, plain = (ls.lm.train(texts, memory=memory, **options) for memory in ("1M", None))
    for ours, theirs in zip(spilled.ngrams.arrays, plain.ngrams.arrays, strict=True):
        assert np.array_equal(ours, theirs)


def test_indexing_through_the_disk(texts, corpus, spills, tmp_path):
    assert_same_corpus(ls.index(texts, tmp_path / "c", memory="1M"), corpus)
    assert_indexed(tmp_path / "c")


def test_the_command_line_writes_a_spilled_table(cli, texts, corpus, spills, tmp_path):
    expected = ls.frequencies(corpus, n=4)
    assert expected.height > 1 << 18
    for name, read in {
        "csv": pl.read_csv,
        "json": pl.read_json,
        "parquet": pl.read_parquet,
    }.items():
        assert cli("freq", texts, "--n", 4, "--memory", "1M", "-o", f"t.{name}").status == 0
        assert_frame_equal(read(tmp_path / f"t.{name}"), expected)


def test_a_disk_too_small_to_spill_to(corpus, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(1, 1, 100))
    with pytest.raises(ls.InputError, match=r"cannot spill to .* MB more are needed"):
        ls.frequencies(corpus, n=2, memory="1M")


@pytest.mark.parametrize("size", ["lots", "2", "-1G", "", "1e9", 1.5])
def test_a_budget_that_is_no_size(size):
    with pytest.raises(ls.ParameterError, match="such as 500M or 2G"):
        bytes_of(size)


def test_growing_and_widening_on_disk(spills):
    values = np.random.default_rng(0).integers(0, 250, 300_000)
    with budget("1M"):
        grown = spill.GrowingArray("u1")
        grown.append(values)
        assert np.array_equal(grown.view(), values)
        grown.append(values)
        grown.widen("u4")
        grown.append(values + 70_000)
        assert np.array_equal(grown.view(), np.concatenate([values, values, values + 70_000]))


@pytest.mark.parametrize("top", [None, 7])
def test_ranking_against_sorted(top):
    random = np.random.default_rng(1)
    scores, counts = random.choice([-np.inf, -1, 0, 2.5, np.inf], 500), random.integers(1, 4, 500)
    for own in (counts, counts << 60):
        naive = sorted(range(500), key=lambda k, own=own: (-scores[k], -own[k]))
        assert ranking.by_falling_score(scores, own, top).tolist() == naive[:top]


def test_positions_of_64_bits(texts, corpus, monkeypatch, tmp_path):
    """The types that a corpus of over 2³² tokens has."""
    narrow = ls.lm.train(corpus, order=3)
    monkeypatch.setattr(indexing, "NARROW_POSITIONS", 0)
    monkeypatch.setattr(counting, "node_type", lambda _: np.dtype("i8"))
    stored = ls.index(texts, tmp_path / "c", memory="1M")
    assert stored.layers["word"].index.positions.dtype == np.int64
    assert_frame_equal(ls.concordance(stored, "w9 w2"), ls.concordance(corpus, "w9 w2"))
    ls.lm.train(corpus, order=3).save(tmp_path / "m")
    wide = ls.lm.load(tmp_path / "m")
    assert wide.ngrams.trie.children.dtype == np.int64
    assert_frame_equal(wide.evaluate(corpus), narrow.evaluate(corpus))


def test_a_stretch_beyond_four_billion_tokens():
    ids = np.broadcast_to(np.uint8(1), 2**32 + 10)
    run = indexing._run(ids, 2, 5, 2**32 + 2)
    assert run.positions.tolist() == list(range(2**32 + 2, 2**32 + 7))


def test_keys_of_the_widest_terms_and_parts():
    terms, parts = [2**31 - 2, 5, 2**31 - 2], [2**40, 3, 2**40]
    columns = [np.array(terms, np.int32)] * 3 + [np.array(parts)]
    rows = tally.Rows(lambda _: [columns], [0], 3, 3, 2**31 - 1, 2**40 + 1)
    (found,) = tally.digested(rows, lambda piece: piece)
    assert [column.tolist() for column in found.columns] == [[5, 2**31 - 2]] * 3
    assert (found.counts.tolist(), found.by_part.parts.tolist()) == ([1, 2], [3, 2**40])


@pytest.mark.parametrize("case_sensitive", [False, True])
def test_a_large_vocabulary_is_searched_on_disk(monkeypatch, tmp_path, case_sensitive):
    monkeypatch.setattr(storage, "LARGE_VOCABULARY", 0)
    corpus = ls.from_texts(
        ["Zoë don’t say ZOË, zoë.\nİzmir  izmir", "A zoo; a Don't. 日本", zipf_text(0, 900)]
    )
    corpus.save(tmp_path / "c")
    stored = ls.read(tmp_path / "c")
    for query in ("zoë", "Zoë", "don't", "izmir", "a zoo", "0", "zzz", "日本"):
        lines = (
            ls.concordance(c, query, context=0, case_sensitive=case_sensitive)
            for c in (stored, corpus)
        )
        assert_frame_equal(*lines)
    assert not stored.layers["word"].is_loaded
    assert_frame_equal(ls.frequencies(stored), ls.frequencies(corpus))


@pytest.mark.parametrize("parts", [None, 50_000])
def test_words_that_are_added_up_first(corpus, monkeypatch, parts):
    plain = ls.frequencies(corpus, parts=parts, stopwords=["w1"])
    monkeypatch.setattr("lexiscope.counts.ngrams.COMBINING_FROM", 0)
    for memory in (None, "1M"):
        added = ls.frequencies(corpus, parts=parts, stopwords=["w1"], memory=memory)
        assert_frame_equal(added, plain, check_exact=True)
