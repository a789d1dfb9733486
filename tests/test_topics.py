"""Topic models, against the exact posterior, planted topics and naive formulas."""

import itertools
import math
import random
import shutil
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.stats import dirichlet_multinomial, ttest_1samp
from support import ROOT, random_corpus

import lexiscope as ls
from lexiscope.documents import gibbs
from lexiscope.documents.topic_model import analysed

THEMES = {
    "sea": ["whale", "ship", "wave", "sail", "harbour", "captain"],
    "farm": ["plough", "barn", "wheat", "cow", "field", "harvest"],
    "law": ["judge", "court", "trial", "jury", "verdict", "appeal"],
}
STORED = ROOT / "tests" / "stores" / "topics-1"


def planted(documents=30, sentences=12):
    chance = random.Random(0)
    themes = [list(THEMES)[k % 3] for k in range(documents)]

    def text(theme):
        lines = (chance.choices(THEMES[theme], k=3) for _ in range(sentences))
        return " ".join("The {} and a {} of 12 {}.".format(*line) for line in lines)

    fields = {"theme": themes, "year": range(1900, 1900 + documents)}
    return ls.from_texts(pl.DataFrame({"text": list(map(text, themes)), **fields}))


@pytest.fixture(scope="module")
def corpus():
    return planted()


def joint(words, passages, topics, n_topics, alpha, beta):
    """ln P(words, topics), a token at a time by the urn scheme."""
    seen, total, n_words = Counter(), 0.0, max(words) + 1
    for word, passage, topic in zip(words, passages, topics, strict=True):
        total += math.log(
            (seen["p", passage, topic] + alpha) / (seen["p", passage] + n_topics * alpha)
        )
        total += math.log((seen["t", topic, word] + beta) / (seen["t", topic] + n_words * beta))
        seen.update([("p", passage, topic), ("p", passage), ("t", topic, word), ("t", topic)])
    return total


def test_the_sampler_visits_states_as_often_as_the_posterior_says():
    sampler = gibbs.Sampler(np.array([0, 1, 0, 2], "i4"), np.array([0, 2, 4]), 3, 0.5, 0.3, 0)
    states, visits = list(itertools.product(range(3), repeat=4)), Counter()
    exact = np.exp([joint(sampler.words, sampler.passages, z, 3, 0.5, 0.3) for z in states])
    for _ in range(15_000):
        sampler.sweep(None, 1)
        visits[tuple(sampler.topics.tolist())] += 1
    shares = np.array([visits[state] for state in states]) / 15_000
    assert np.abs(shares - exact / exact.sum()).sum() / 2 < 0.045


@pytest.mark.parametrize("n_topics", [5, 70])
def test_shares_keep_the_counts_and_threads_change_nothing(n_topics, monkeypatch):
    monkeypatch.setattr(gibbs, "_SHARES_FROM", {1000: 4})
    chance = np.random.default_rng(n_topics)
    words = np.unique(chance.zipf(1.4, 12_000) % 300, return_inverse=True)[1].astype("i4")
    offsets = np.sort([0, 0, *chance.integers(12_000, size=150), 12_000])
    found = []
    for threads in "1", "3":
        monkeypatch.setenv("LEXISCOPE_THREADS", threads)
        sampler = gibbs.Sampler(words, offsets, n_topics, 0.2, 0.05, 1)
        found.append(sampler.run(6, fit_priors=False))
    assert (found[0].by_word == found[1].by_word).all()
    assert found[0].by_word.sum(axis=1) == pytest.approx(np.bincount(words), rel=1e-5)
    assert found[0].by_passage.sum(axis=1) == pytest.approx(np.diff(offsets), rel=1e-5)
    state = (part.tolist() for part in (sampler.words, sampler.passages, sampler.topics))
    assert found[1].log_likelihood == pytest.approx(joint(*state, n_topics, 0.2, 0.05) / 12_000)


def test_inference_draws_each_of_many_topics_in_proportion():
    chance = np.random.default_rng(0)
    by_word, alpha = chance.gamma(1, 50, (2, 70)).astype("f4"), chance.uniform(1e7, 3e7, 70)
    found = gibbs.infer(np.zeros(8000, "i4"), np.array([0, 8000]), by_word, alpha, 0.5, 0)[0]
    expected = alpha * (by_word[0] + 0.5) / (by_word.sum(axis=0) + 1)
    assert found / 8000 == pytest.approx(expected / expected.sum(), abs=0.0015)


def test_fitted_priors_are_the_likeliest(corpus):
    bags = analysed(corpus, sweeps=1).bags
    sampler = gibbs.Sampler(bags.words, bags.offsets, 4, 1.0, 1.0, 0)
    sampler.run(3, fit_priors=False)
    for _ in range(60):
        sampler.fit_priors()
    counts = sampler.by_passage.reshape(30, -1)[:, :4].astype(int)

    def likelihood(alpha):
        return dirichlet_multinomial.logpmf(counts, alpha, counts.sum(axis=1)).sum()

    for step in (*np.eye(4), *-np.eye(4)):
        assert likelihood(sampler.alpha) > likelihood(sampler.alpha * (1 + 0.05 * step))
    best, beta = sampler.log_likelihood(), sampler.beta
    for sampler.beta in 0.95 * beta, 1.05 * beta:
        assert sampler.log_likelihood() < best


def test_planted_topics_are_found_without_function_words(corpus):
    table = ls.topics(corpus, topics=3, words=6)
    assert {frozenset(own.split(", ")) for own in table["words"]} == set(
        map(frozenset, THEMES.values())
    )
    assert table["share"].sum() == pytest.approx(1)
    main = ls.topics(corpus, topics=3, show="documents").with_columns(corpus.documents["theme"])
    assert main.select("topic", "theme").n_unique() == 3 and main["share"].min() > 0.95
    words = ls.topics(corpus, topics=3, show="words", words=100)
    assert words.group_by("topic").agg(pl.sum("probability"))[
        "probability"
    ].to_list() == pytest.approx([1] * 3)
    kept = ls.topics(corpus, topics=3, show="words", words=100, keep_function_words=True)
    assert set(kept["term"]) - set(words["term"]) == {"the", "and", "a", "of", "12"}
    assert "whale" not in ls.topics(corpus, show="words", stopwords=["Whale"])["term"]


def test_shares_by_group_have_students_interval(corpus):
    shares = ls.topics(corpus, topics=3, show="documents")["topic_2"][10:20]
    row = ls.topics(corpus, topics=3, by="year/10").filter(year=1910, topic=2).row(0, named=True)
    low, high = ttest_1samp(shares, 0).confidence_interval()
    expected = shares.mean(), max(low, 0), high, 10
    assert (row["share"], row["low"], row["high"], row["documents"]) == pytest.approx(expected)


def test_long_documents_are_cut_at_sentences_into_typical_passages(corpus):
    book = ls.from_texts([" ".join(corpus.texts())])
    table = ls.topics(book, topics=3, passage_words=96, show="passages", passages=2)
    assert table["topic"].to_list() == [1, 1, 2, 2, 3, 3]
    for position, text in table.select("position", "text").rows():
        assert text == corpus.text(position // 108)


@pytest.mark.parametrize("seed", range(5))
def test_passages_cover_their_documents(seed):
    corpus = random_corpus(seed, documents=9, length=40)
    bags = analysed(corpus, topics=2, sweeps=1, passage_words=7, keep_function_words=True).bags
    assert (np.diff(bags.cuts) >= 0).all() and set(corpus.document_offsets) <= set(bags.cuts)
    assert (np.bincount(bags.document_of, bags.lengths) == corpus.document_words).all()


def test_coherence_is_npmi_and_reports_absent_words(corpus, caplog):
    texts = ["whale ship wave", "whale ship", "ship sail", "whale", "cow"]
    table = ls.topics(corpus, topics=3, reference=ls.from_texts(texts))
    for row in table.iter_rows(named=True):
        having = {w: {t for t in texts if w in t.split()} for w in row["words"].split(", ")}
        assert set(row["absent"].split(", ")) == {word for word in having if not having[word]}
        scores = [
            math.log(5 * len(a & b) / len(a) / len(b)) / -math.log(len(a & b) / 5) if a & b else -1
            for a, b in itertools.combinations(filter(None, having.values()), 2)
        ]
        assert row["coherence"] == (pytest.approx(np.mean(scores)) if scores else None)
    assert "lacks" in caplog.text


def test_a_stored_model_finds_the_topics_of_new_documents(corpus, tmp_path, caplog):
    texts = ["Whale, ship and wave.", "A judge, a jury, a cow, a barn.", "Zebra!", ""]
    model = ls.documents.train_topics(corpus, topics=3)
    model.save(tmp_path / "m")
    table = ls.topics(ls.from_texts(texts), model=tmp_path / "m", show="documents")
    assert table.equals(ls.topics(ls.from_texts(texts), model=model, show="documents"))
    assert set(table["name"][0].split(", ")) <= set(THEMES["sea"])
    assert table["share"].to_list() == pytest.approx([1, 0.5, None, None], abs=0.06)
    assert "No topics for 2 documents" in caplog.text
    alone = ls.topics(ls.from_texts(texts[1:2]), model=model, show="documents")
    assert alone.row(0)[1:] == table.row(1)[1:]


def test_format_1_opens_and_damage_is_noticed(tmp_path):
    table = ls.topics(ls.from_texts(["The whale and the ship."]), model=STORED, show="documents")
    assert set(table["name"][0].split(", ")) <= set(THEMES["sea"])
    copy = shutil.copytree(STORED, tmp_path / "m")
    header = copy / "lexiscope.json"
    header.write_text(header.read_text().replace('"beta": ', '"beta": -'))
    with pytest.raises(ls.InputError, match="damaged"):
        ls.documents.load_topics(copy)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([""], {}, "no word is left"),
        (["the of and"] * 3, {}, "no word is left"),
        (["whale"], {}, "more than the 1 passage"),
        (["whale ship"] * 4, {"topics": 5}, "more than the 4 passages"),
        (["whale ship"] * 4, {"topics": 3}, "more than the 2 distinct words"),
        (["whale ship"] * 4, {"topic": 3}, "no topic 3"),
        (["whale ship"] * 4, {"by": "year"}, "no field 'year'"),
        (["whale ship"] * 4, {"alpha": float("inf")}, "to 1,000"),
        (["whale ship"], {"model": STORED, "topics": 4}, "trained already"),
        (["zebra"], {"model": STORED}, "none of the topic model's words"),
        (["whale"], {"model": STORED.with_name("model-1")}, "not a topic model"),
    ],
)
def test_refusals(texts, options, message):
    with pytest.raises(ls.LexiscopeError, match=message):
        ls.topics(ls.from_texts(texts), **options)


@pytest.mark.parametrize(
    "options", [{}, {"show": "words"}, {"show": "documents"}, {"by": "theme"}, {"by": "year/5"}]
)
def test_the_command_gives_the_table_and_a_chart(corpus, cli, tmp_path, options):
    corpus.save("c.lsx")
    given = [part for name, value in options.items() for part in (f"--{name}", value)]
    outcome = cli("topics", "c.lsx", *given, "--sweeps", 40, "--plot", "p.svg", "--format", "json")
    assert outcome.rows == ls.topics(corpus, sweeps=40, **options).to_dicts()
    assert "opic" in (tmp_path / "p.svg").read_text("utf-8")


def test_a_plot_says_what_it_leaves_out():
    numbers = np.arange(50)
    documents = pl.DataFrame({"document": numbers.astype(str), "topic_1": 0.5, "topic_2": 0.5})
    words = pl.DataFrame({"topic": numbers, "term": "a", "probability": 0.1})
    assert "(the first 40)" in ls.plots.topics(documents).title
    assert "(the first 40 of 50)" in ls.plots.topics(words).title
