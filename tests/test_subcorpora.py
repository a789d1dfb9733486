"""Subcorpora, groups, splits, joins and what is counted over them."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
import scipy.sparse
from polars.testing import assert_frame_equal
from support import counts, naive_ngrams, random_texts, sentences_of

import lexiscope as ls

FIELDS = pl.DataFrame(
    {
        "genre": ["news", "Tale", "news", "a,b", None, "news"],
        "year": [1900, 1950, 2000, 2000, 1800, None],
        "day": ["2020-01-31", "2020-02-01", "2020-02-29", "2021-01-01", None, None],
    }
)


def described(seed=0):
    texts = random_texts(seed, documents=6, lines=9)
    return texts, ls.from_texts(FIELDS.with_columns(text=pl.Series(texts)), input_format="tokens")


@pytest.mark.parametrize(
    ("conditions", "values", "expected"),
    [
        (["genre=news"], {}, "136"),
        (["Genre = tale,news", "year<2000"], {}, "12"),
        (["genre=a,b"], {}, "4"),
        (["genre!=news"], {}, "245"),
        (["genre=n*"], {}, "136"),
        (["genre="], {}, "5"),
        (["year=1900..1950,2000"], {}, "1234"),
        (["year=..1900"], {}, "15"),
        (["day=2020-02"], {}, "23"),
        (["day>2020"], {}, "4"),
        ([pl.col("year") % 100 == 50], {}, "2"),
        ([], {"genre": ["news"], "year": range(1900, 2000)}, "1"),
        ([], {"year": 2000}, "34"),
    ],
)
def test_where(conditions, values, expected):
    assert "".join(described()[1].where(*conditions, **values).documents["document"]) == expected


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("genre=nws", "the values are Tale, a,b, news"),
        ("colour=red", "the corpus has document, genre"),
        ("year=old", "needs a number"),
        ("genre>a", "has no order"),
        ("year>3000", "no document has year>3000"),
        ("year", "no condition"),
    ],
)
def test_where_says_what_is_wrong(condition, message):
    with pytest.raises(ls.LexiscopeError, match=message):
        described()[1].where(condition)


ANALYSES = [
    ls.info,
    ls.diversity,
    ls.lengths,
    lambda corpus, **by: ls.frequencies(corpus, n=2, **by),
    lambda corpus, **by: ls.frequencies(corpus, terms="w0,w1 w2,zzz", **by),
    lambda corpus, **by: ls.collocations(corpus, min_count=1, **by),
    lambda corpus, **by: ls.concordance(corpus, "w0 *", sort="left", **by),
    lambda corpus, **by: ls.conditional(corpus, previous=True, **by),
    lambda corpus, **by: ls.dispersion(corpus, "w1", **by),
]


@pytest.mark.parametrize("analysis", ANALYSES)
@pytest.mark.parametrize("seed", range(3))
def test_a_subcorpus_or_a_group_is_those_documents_read_alone(analysis, seed):
    texts, corpus = described(seed)
    alone = ls.from_texts({str(k + 1): texts[k] for k in (0, 2, 5)}, input_format="tokens")
    assert_frame_equal(analysis(corpus.where(genre="news")), analysis(alone))
    grouped = analysis(corpus, by="genre").filter(genre="news").drop("genre")
    assert_frame_equal(grouped, analysis(alone))


def test_rare_words_are_found_in_a_view_through_the_index():
    corpus = ls.from_texts([f"{'x ' * 500} rare{k % 3}" for k in range(9)])
    found = ls.concordance(
        corpus.where(document=["2", "4", "5", "9"]).where("document!=2"), "rare1"
    )
    assert found.select("document", "position").rows() == [("5", 500)]


def test_a_stored_subcorpus_has_no_trace_of_the_rest(tmp_path):
    ls.from_texts(["public", "secret"]).where(document="1").save(tmp_path / "c")
    assert ls.read(tmp_path / "c").layers["word"].vocabulary.to_list() == ["public"]


def test_split_is_seeded_whole_and_balanced(cli, write, tmp_path):
    table = pl.DataFrame({"text": [f"w{k}" for k in range(100)], "label": ["a"] * 70 + ["b"] * 30})
    corpus = ls.from_texts(table)
    names = lambda parts: [part.documents["document"].to_list() for part in parts]  # noqa: E731
    parts = corpus.split(by="label", seed=1)
    assert [Counter(part.documents["label"]) for part in parts] == [
        {"a": 56, "b": 24},
        *[{"a": 7, "b": 3}] * 2,
    ]
    assert sorted(ls.join(parts).texts()) == sorted(table["text"])
    assert (
        names(parts) == names(corpus.split(by="label", seed=1)) != names(corpus.split(by="label"))
    )
    assert cli("split", write("t.csv", table.write_csv()), "--shares", "3,1", "-o", "p").status == 0
    rows = cli("info", "p/train.lsx", "p/test.lsx", "--by", "corpus", "--format", "json").rows
    assert [(row["corpus"], row["documents"]) for row in rows] == [("test", 25), ("train", 75)]


def test_join():
    tagged, plain = ls.from_texts(["a/X b/Y"], input_format="tagged"), ls.from_texts(["b c."])
    joined = ls.join({"old": tagged, "new": plain})
    assert sentences_of(joined) == [[["a", "b"]], [["b", "c", "."]]]
    assert joined.documents.rows() == [("1", "old"), ("1 (2)", "new")]
    assert joined.layers["xpos"].values().to_list() == ["X", "Y", "_", "_", "_"]


def test_modals_by_genre(data, cli, write):
    import zipfile

    genres = write("cats.txt", zipfile.ZipFile(data / "brown.zip").read("brown/cats.txt"))
    modals = "--terms", "can,could,may,might,must,will", "--case-sensitive", "--plot", "m.svg"
    outcome = cli(
        "freq",
        data / "brown.zip",
        "--metadata",
        genres,
        "--by",
        "category",
        *modals,
        "--format",
        "table",
    )
    rows = {row.split()[0]: row.split()[1:] for row in outcome.out.splitlines()}
    # Bird, Klein and Loper (2009), "Natural Language Processing with Python", section 2.1.
    assert rows["news"] == ["93", "86", "66", "38", "50", "389"]
    assert rows["romance"] == ["74", "193", "11", "51", "45", "43"]


def test_conditional_counts_and_ambiguity():
    corpus = ls.from_texts(["Run/V the/D run/N ./.\nrun/V home/N"], input_format="tagged")
    assert ls.conditional(corpus, layer="xpos", terms="run").rows() == [
        ("run", "V", 2, 2 / 3),
        ("run", "N", 1, 1 / 3),
    ]
    assert ls.conditional(corpus, layer="xpos", given="xpos", previous=True).select(
        "given", "term"
    ).rows() == [
        ("V", "D"),
        ("V", "N"),
        ("D", "N"),
    ]
    assert ls.ambiguity(corpus).select("tags", "types", "tokens", "example").rows() == [
        (1, 2, 2, "home"),
        (2, 1, 3, "run"),
    ]


def test_duplicates():
    corpus = ls.from_texts(["A b, c.", "a c b", "a B c", "", "", "a b c"])
    assert ls.info(corpus)["duplicates"].item() == 2
    assert ls.info(corpus, per_document=True)["duplicate_of"].to_list() == [
        None,
        None,
        "1",
        None,
        None,
        "1",
    ]


@pytest.mark.parametrize(
    "contents",
    [
        "word,frequency\nthe,69971\nnull,12\n",
        "the\t69971\nnull\t12",
        "60000 the at\n12 null jj\n9971 the nil\n",
        "A list of 2 words\n\nRank;Word;Per million;Count\n1;the;0,5;69.971\n2;null;0,1;12\n",
        '1,the,"69,971"\n2,null,12\n',
    ],
)
def test_frequency_lists(write, contents):
    assert counts(ls.read_frequency_list(write("list.txt", contents))) == {
        "the": 69_971,
        "null": 12,
    }


def test_matrix(cli, tmp_path):
    _, corpus = described()
    found = ls.matrix(corpus, n=2)
    for row, expected in zip(found.counts.toarray(), naive_ngrams(corpus, 2), strict=True):
        assert +Counter(dict(zip(found.terms, row, strict=True))) == expected
    corpus.save(tmp_path / "c")
    assert cli("matrix", "c", "--n", 2, "-o", "m.npz").status == 0
    assert (scipy.sparse.load_npz(tmp_path / "m.npz") != found.counts).nnz == 0
    assert np.load(tmp_path / "m.npz")["terms"].item().decode().split("\n") == found.terms.to_list()


def test_values_that_differ_only_in_case_or_spacing_are_one(caplog):
    kinds = ["Town car", "town  car ", "Town car", "Café", "CAFE\u0301", "TOWN CAR"]
    table = pl.DataFrame({"text": [*"abcdef"], "kind": kinds, "year": [1, 2, 1, 1, 2, 2]})
    corpus = ls.from_texts(table, text_column="text")
    for written in ("Town car", "TOWN CAR", "town   car", "t*r"):
        assert corpus.where(f"kind={written}").n_documents == 4
        assert corpus.where(f"kind!={written}").n_documents == 2
    assert ls.concordance(corpus, '[kind="Town car"]', cql=True).height == 4
    caplog.clear()
    assert ls.info(corpus, by=["year", "kind"]).select("year", "kind", "documents").rows() == [
        (1, "Café", 1),
        (1, "Town car", 2),
        (2, "Café", 1),
        (2, "Town car", 2),
    ]
    assert caplog.text.count("other spellings in kind") == 1


def test_short_codes_in_two_cases_stay_apart(caplog):
    corpus = ls.from_texts(pl.DataFrame({"text": [*"wxyz"], "kind": ["a", "A", "a ", "b"]}))
    assert corpus.where(kind="a").n_documents == 2
    assert ls.info(corpus, by="kind")["documents"].to_list() == [1, 2, 1]
    assert caplog.text.count("has 'A', 'a', which count as different") == 2


def test_a_speaker_in_two_cases_is_one(write):
    speeches = "".join(
        f"<sp><speaker>{name}</speaker><p>{line}</p></sp>"
        for name, line in (("Nora", "Come in."), ("Tom", "No."), ("NORA", "Do come."))
    )
    play = ls.read(write("p.xml", f"<TEI><text><body>{speeches}</body></text></TEI>"))
    assert ls.info(play, by="speaker")["words"].to_list() == [4, 1]
    assert play.where(speaker="Nora").n_sentences == 2
