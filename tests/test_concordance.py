import pytest
from support import counts, random_corpus

import lexiscope as ls

DOORS = ls.from_texts(
    ["He knocked at the door, and\n  left. “Knock at the door!” Who? Zed knocks at Émile’s door."]
)


def matches(query, corpus=DOORS, **options):
    return ls.concordance(corpus, query, **options)["match"].to_list()


def test_context_reads_as_the_text_did():
    line = ls.concordance(DOORS, "knock at", context=5).row(0)
    assert line[1:] == (", and left. “", "Knock at", "the door!” Who", 10)


def test_context_stays_in_its_document():
    table = ls.concordance(ls.from_texts(["owl sees owl", "cat"]), "owl")
    assert table.select("left", "right").rows() == [("", "sees owl"), ("owl sees", "")]


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ("knock*", {}, ["knocked", "Knock", "knocks"]),
        ("knock?", {}, ["knocks"]),
        ("K*", {"case_sensitive": True}, ["Knock"]),
        (
            "knock* at * door",
            {},
            ["knocked at the door", "Knock at the door", "knocks at Émile’s door"],
        ),
        ("e\u0301mile's", {}, ["Émile’s"]),
        ("door, an*", {}, ["door, and"]),
        ("door and", {}, []),
        ("door *", {}, []),
        ("door *", {"punctuation": True}, ["door,", "door!", "door."]),
        (r"who\?", {}, ["Who?"]),
        (r"\? zed", {}, []),
        ("(d.*[", {}, []),
    ],
)
def test_queries(query, options, expected):
    assert matches(query, **options) == expected


def test_phrase_in_a_script_without_spaces():
    assert matches("是学生", ls.from_texts(["我们是学生。"])) == ["是学生"]


def test_sorting():
    corpus = ls.from_texts(["z b x ä", "a b x Z", "x b", "c A x"])
    order = lambda sort: ls.concordance(corpus, "x", sort=sort)["document"].to_list()  # noqa: E731
    assert order("left") == ["3", "4", "2", "1"]
    assert order("right") == ["4", "1", "3", "2"]
    assert order("L1,R1") == ["3", "4", "1", "2"]
    with pytest.raises(ls.ParameterError, match="cannot sort"):
        order("up")


def test_sampling_is_seeded():
    corpus = ls.from_texts(["x " * 500])
    first, again, other = (ls.concordance(corpus, "x", sample=9, seed=s) for s in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)
    assert first["position"].is_sorted() and first["position"].n_unique() == 9


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n", [1, 2, 3])
def test_every_count_leads_to_as_many_lines(seed, n):
    corpus = random_corpus(seed, vocabulary=3)
    for term, count in counts(ls.frequencies(corpus, n=n)).items():
        assert [match.lower() for match in matches(term, corpus)] == [term] * count


def test_empty_query():
    with pytest.raises(ls.ParameterError, match="empty"):
        matches("  ")


def test_marked_text_is_a_stretch_of_the_document_with_its_hits():
    corpus = ls.from_texts({"a": "No owl.", "b": "An old  owl saw\nthe Owl."})
    table = ls.marked_text(corpus, "b", "owl", start=1)
    assert "".join(table["space"] + table["text"]) == " old  owl saw\nthe Owl."
    assert table.filter("hit").select("position", "text").rows() == [(2, "owl"), (5, "Owl")]
