"""Similar words and documents, and word vectors."""

import gzip
import math
import random
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from scipy.sparse import random_array
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from support import random_corpus, sentences_of

import lexiscope as ls
from lexiscope.meaning import window_counts
from lexiscope.meaning.reduction import truncated_svd

ANIMALS, DRINKS = ["cat", "dog", "fox"], ["tea", "milk", "wine"]
TEXTS = {
    "sea/whale.txt": "whale ship sea whale captain the",
    "sea/storm.txt": "ship sea storm the wind",
    "farm/hen.txt": "hen farm egg the the",
    "farm/cow.txt": "cow farm milk egg the wind",
}


@pytest.fixture(scope="module")
def tales():
    chance = random.Random(0)
    frames = [
        *((frame, ANIMALS) for frame in ("hungry {} ran", "furry {} slept", "wild {} bit")),
        *((frame, DRINKS) for frame in ("pour {} slowly", "cold {} spilt", "sip {} daily")),
        *((f"a{k} {{}} b{k}", [f"c{k}"]) for k in range(20)),
    ]
    lines = [frame.format(chance.choice(words)) for frame, words in chance.choices(frames, k=1500)]
    return ls.from_texts(["\n".join([*lines, "rare owl"])], input_format="tokens")


def naive_weights(corpus, window, min_count):
    lines = [[w.lower() for w in line] for text in sentences_of(corpus) for line in text]
    counts = Counter(word for line in lines for word in line if word.isalnum())
    pairs = defaultdict(Counter)
    for line in lines:
        for i, word in enumerate(line):
            for j, other in enumerate(line):
                if 0 < abs(i - j) <= window and min(counts[word], counts[other]) >= min_count:
                    pairs[word][other] += (window + 1 - abs(i - j)) / window
    smoothed = {word: own.total() ** 0.75 for word, own in pairs.items()}
    total = sum(smoothed.values())
    return {
        word: {
            other: max(0, math.log(n / own.total() / (3 * smoothed[other] / total)))
            for other, n in own.items()
        }
        for word, own in pairs.items()
    }


def cosine(a, b):
    product = sum(a[key] * b.get(key, 0) for key in a)
    return product and product / math.hypot(*a.values()) / math.hypot(*b.values())


@pytest.mark.parametrize(("seed", "window"), [(0, 1), (1, 2), (2, 3), (3, 8)])
def test_the_thesaurus_is_the_naive_one(seed, window, monkeypatch):
    monkeypatch.setattr(window_counts, "_BLOCK_PAIRS", 200)
    corpus = random_corpus(seed, documents=12, vocabulary=70, lines=12)
    weights = naive_weights(corpus, window, 3)
    word = max(weights, key=lambda own: sum(weights[own].values()))
    expected = {own: cosine(weights[word], weights[own]) for own in weights if own != word}
    table = ls.similar(corpus, word.upper(), window=window, min_count=3, shared=2)
    assert table.height > 3
    assert dict(table.select("term", "similarity").rows()) == pytest.approx(
        {own: value for own, value in expected.items() if value >= 5e-6}, abs=2e-5
    )
    assert table["similarity"].is_sorted(descending=True)
    best, shared = table["term"][0], table["shared"][0]
    both = ls.similar(corpus, word, versus=best, window=window, min_count=3)
    assert shared == ", ".join(both["context"].head(2))
    assert both["share"].sum() == pytest.approx(1)
    for context, own, other, _ in both.rows():
        assert (own, other) == pytest.approx(
            (weights[word][context], weights[best][context]), abs=1e-4
        )


def test_words_of_a_kind_are_neighbours(tales):
    for word, *others in (ANIMALS, DRINKS):
        assert set(ls.similar(tales, word, top=2)["term"]) == set(others)
    dense = ls.similar(tales, pairs=[("cat", "dog"), ("cat", "tea")], dimensions=15)
    assert dense["similarity"].to_list() == pytest.approx([1, 0], abs=0.1)


def test_a_second_word_counts_nothing_again(tales, monkeypatch):
    ls.similar(tales, "cat")
    monkeypatch.setattr(window_counts, "window_counts", None)
    assert ls.similar(tales, "tea")["term"][0] in DRINKS


def test_relations_are_the_rows_of_word_sketches(write):
    row = "1\tWe\twe\tPRON\t_\t_\t2\tnsubj\t_\t_\n2\t{0}\t{0}\tVERB\t_\t_\t0\troot\t_\t_\n3\t{1}s\t{1}\tNOUN\t_\t_\t2\tobj\t_\t_\n\n"
    pairs = [("feed", own) for own in ANIMALS] + [("pour", own) for own in DRINKS]
    corpus = ls.read(write("a.conllu", "".join(row.format(*pair) for pair in pairs * 5)))
    table = ls.similar(corpus, "cat", relations=True)
    assert table.rows() == [(own, 1, 5, "object of: feed") for own in ("dog", "fox")]
    relation, context = ls.similar(corpus, "cat", versus="dog", relations=True).row(0)[:2]
    assert ls.sketch_lines(corpus, "cat", relation, context).height == 5


@pytest.mark.parametrize("rows", [40, 900])
def test_the_svd_is_numpys(rows, monkeypatch):
    matrix = random_array((rows, 120), density=0.1, rng=1, dtype=np.float32)
    matrix = (matrix * 0.9 ** np.arange(120, dtype=np.float32)).tocsr()
    left, values, _ = np.linalg.svd(matrix.toarray(), full_matrices=False)
    monkeypatch.setattr("lexiscope.meaning.reduction._BLOCK_CELLS", 500)
    found = truncated_svd(matrix, 8, 0)
    assert found.values == pytest.approx(values[:8], rel=1e-3)
    assert np.abs(found.left.T @ left[:, :8]) == pytest.approx(np.eye(8), abs=0.02)
    monkeypatch.setenv("LEXISCOPE_THREADS", "1")
    assert np.array_equal(truncated_svd(matrix, 8, 0).left, found.left)


def test_the_svd_stops_at_the_rank():
    matrix = random_array((3, 50), density=0.5, rng=0, dtype=np.float32).tocsr()[[0, 1, 2] * 300]
    assert truncated_svd(matrix, 20, 0).values.size == 3


def test_vectors_in_word2vecs_formats(tales, tmp_path):
    vectors = ls.meaning.vectors(tales, dimensions=10)
    for name in ("v.vec", "v.bin", "v.txt.gz"):
        vectors.save(tmp_path / name)
    head, *lines = (tmp_path / "v.vec").read_text().splitlines()
    assert head == f"{len(lines)} 10"
    assert [line.split()[0] for line in lines] == vectors.words.to_list()
    assert np.loadtxt(lines, usecols=range(1, 11)) == pytest.approx(vectors.array, abs=1e-6)
    assert (
        gzip.decompress((tmp_path / "v.txt.gz").read_bytes()) == (tmp_path / "v.vec").read_bytes()
    )
    assert b"cat " + vectors["cat"].astype("<f4").tobytes() in (tmp_path / "v.bin").read_bytes()
    best, similarity = ls.similar(tales, "cat", dimensions=10).row(0)[:2]
    assert vectors["cat"] @ vectors[best] == pytest.approx(similarity, abs=1e-5)
    assert "owl" not in vectors


def test_gensim_reads_the_vectors(tales, tmp_path):
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    vectors = ls.meaning.vectors(tales, dimensions=10)
    for name in ("v.txt", "v.bin"):
        vectors.save(tmp_path / name)
        read = keyed.load_word2vec_format(tmp_path / name, binary=name == "v.bin")
        assert read.index_to_key == vectors.words.to_list()
        assert read.vectors == pytest.approx(vectors.array, abs=1e-6)


@pytest.mark.parametrize(
    "contents",
    [
        "cat\tdog\t9.5\ncat\ttea\t1\nTea\tmilk\t8\nfox\tdog\t7\nowl\tcat\t3\n",
        "# ratings\ncat dog 9.5\ncat tea 1\nTea milk 8\nfox dog 7\nowl cat 3\n",
        "Word 1;Word 2;POS;n;Mean\ncat;dog;N;2;9,5\ncat;tea;N;3;1\n\nTea;milk;N;4;8\nfox;dog;N;1;7\nowl;cat;N;1;3\n",
    ],
)
def test_pairs_and_ratings(tales, write, contents, caplog):
    table = ls.similar(tales, pairs=(path := write("pairs.txt", contents)))
    assert table["rating"].to_list() == [9.5, 1, 8, 7, 3]
    assert table["similarity"].is_null().to_list() == [False] * 4 + [True]
    assert "absent or too rare: owl" in caplog.text
    scores = dict(ls.similar(tales, ratings=path).drop("items").rows())
    assert scores["spearman"] == pytest.approx(
        spearmanr(table["rating"][:4], table["similarity"][:4])[0]
    )
    assert scores["coverage"] == 0.8


def test_documents_cosines_are_scikit_learns():
    corpus, tfidf = ls.from_texts(TEXTS), TfidfVectorizer(sublinear_tf=True)
    rows = tfidf.fit_transform(TEXTS.values()).toarray()
    query = tfidf.transform(["egg egg wind zebra"]).toarray()[0]
    axes = np.linalg.svd(rows)[2][:2].T

    def unit(vectors):
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

    for options, cosines in (
        ({"document": "whale"}, rows @ rows[0] * [0, 1, 1, 1]),
        ({"text": "Egg, egg, wind, zebra"}, rows @ query),
        ({"text": "egg egg wind", "dimensions": 2}, unit(rows @ axes) @ unit(query @ axes)),
    ):
        table = ls.similar(corpus, **options)
        expected = {name: own for name, own in zip(TEXTS, cosines, strict=True) if own > 0}
        assert dict(table.select("document", "similarity").rows()) == pytest.approx(
            expected, abs=1e-4
        )
    assert ls.similar(corpus, document="WHALE.txt")["shared"][0] == "sea, ship"


def test_log_entropy_by_hand():
    corpus = ls.from_texts(["a a b", "a c", "b b b c"])
    shares = {"a": (2 / 3, 1 / 3), "b": (1 / 4, 3 / 4), "c": (1 / 2, 1 / 2)}
    g = {k: 1 + sum(p * math.log(p) for p in own) / math.log(4) for k, own in shares.items()}
    first = {"a": math.log(3) * g["a"], "b": math.log(2) * g["b"]}
    second = {"a": math.log(2) * g["a"], "c": math.log(2) * g["c"]}
    table = ls.similar(corpus, document="1", weighting="log-entropy").filter(
        pl.col("document") == "2"
    )
    assert table["similarity"].item() == pytest.approx(cosine(first, second), abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("similar c.lsx owl", 1, "too rare: it occurs 1 time"),
        ("similar c.lsx catt", 1, "not among the corpus's words; it has cat"),
        ("similar c.lsx cat --versus zebra", 1, "'zebra' is not among"),
        ("similar c.lsx", 2, "Give a WORD"),
        ("similar c.lsx cat --window 500", 2, "from 1 to 100"),
        ("similar c.lsx cat --window 2 --relations", 2, "none of window"),
        ("similar c.lsx cat --min-count 9999", 1, "under two words"),
        ("similar c.lsx --document 1", 1, "only one document"),
        ("similar texts --document sea", 1, "fits several documents"),
        ("similar texts --document whael", 1, "there is no document"),
        ("similar texts --text zebra", 1, "no word of the text"),
        ("similar texts --document hen --text egg", 2, "not both"),
        ("similar c.lsx --ratings pairs.csv", 1, "have no ratings"),
        ("similar c.lsx --ratings odd.csv", 1, "the rating '9x' is not a number"),
        ("vectors c.lsx -o v.npy", 2, ".bin"),
        ("vectors c.lsx -o v.bin --dimensions 9999", 2, "from 1 to 2,000"),
        ("vectors c.lsx -o v.bin", 0, "dimensions, not 300"),
        ("similar c.lsx cat --plot p.svg", 0, "Wrote p.svg"),
    ],
)
def test_messages(cli, tales, write, tmp_path, arguments, status, message):
    tales.save(tmp_path / "c.lsx")
    write("pairs.csv", "cat,dog\n")
    write("odd.csv", "cat,dog,9x\ncat,tea,1\ntea,milk,2\n")
    for name, text in TEXTS.items():
        write(f"texts/{name}", text)
    outcome = cli(*arguments.split())
    assert (outcome.status, message in outcome.err) == (status, True), outcome.err


def test_a_group_without_the_word_is_named_and_passed_over(tales, caplog):
    table = pl.DataFrame({"text": ["Nothing of the kind.", tales.texts()[0]], "year": [1, 2]})
    corpus = ls.from_texts(table)
    found = ls.similar(corpus, "cat", by="year", top=2)
    assert found.drop("year").equals(ls.similar(corpus.where(year=2), "cat", top=2))
    assert "No rows for 1 group (year=1)" in caplog.text
    with pytest.raises(ls.InputError):
        ls.similar(corpus, "unicorn", by="year")


def test_words_are_stemmed_as_the_corpus_is(tales):
    assert ls.similar(tales, "Cats", stem="english").equals(
        ls.similar(tales, "cat", stem="english")
    )
    assert ls.similar(tales, pairs=[("cats", "foxes")], stem="english")["similarity"][0] > 0.9
