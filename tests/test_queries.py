import random
import re

import numpy as np
import polars as pl
import pytest
from support import counts, sentences_of

import lexiscope as ls
from lexiscope.query import machine, matching
from lexiscope.query.searching import search

TEXTS = [
    "The/DT old/JJ grey/JJ café/NN owner/NN knocked/VBD twice/RB on/IN the/DT door/NN ./.\nMore/JJR and/CC more/JJR ran/VBD",
    "Run/VB !/.\na/DT run/NN and/CC a/DT walk/NN don’t/VB :/: (/( his/PRP$ snake_case/NN",
]
TAGGED = ls.from_texts(
    pl.DataFrame({"text": TEXTS, "year": [1900, 2000], "genre": ["tale", "news"]}),
    input_format="tagged",
)


def found(query, corpus=TAGGED, **options):
    return ls.concordance(corpus, query, **options)["match"].to_list()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"the"', ["the"]),
        ('"the"%c', ["The", "the"]),
        ("'CAFE'%cd", ["café"]),
        ('"."', [".", "!", "a", "a", ":", "("]),
        ('"."%l', ["."]),
        ('[word=="("]', ["("]),
        ('"old|grey"', ["old", "grey"]),
        ('"don\'t"', ["don’t"]),
        (r'"\W"%c [pos="\("]', [": ("]),
        (r'[tag="PRP\$"]', ["his"]),
        (r'[word=".*(.)\1.*"]', ["door"]),
        ('[lc="run" & tag!="V.*"]', ["run"]),
        ('[!(tag="[A-Z].*" | word="[.!]")]', [":", "("]),
        ('[tag="JJ"]* [tag="NN"]{2,}', ["old grey café owner"]),
        ('[coarse="VERB"] []{0,3} "door"', ["knocked twice on the door"]),
        ('"a" ("run" | "walk" "don.t")', ["a run", "a walk don’t"]),
        ("<s> []", ["The", "More", "Run", "a"]),
        ("[] </s>", [".", "ran", "!", "snake_case"]),
        ("<text> [] | [] </text>", ["The", "ran", "Run", "snake_case"]),
        (r'"\." "More"', []),
        (r'"\." </s> <s> "More" within text;', [". More"]),
        ('"ran" [] within text', []),
        ('a:[] "and" b:[] :: a.word = b.word %c', ["More and more"]),
        ('a:[] "and" b:[] :: a.word != b.word', ["More and more", "run and a"]),
        ('1:[] "and" 2:[] & 1.tag = 2.tag', ["More and more"]),
        ("a:[] [pos = a.pos]", ["old grey", "café owner"]),
        (
            'a:[tag="JJ"]? [tag="NN"] :: a -> a.word = "old"',
            ["café", "owner", "door", "run", "walk", "snake_case"],
        ),
        ('[] "and" [] :: match.tag = matchend.tag', ["More and more"]),
        ('1:[tag="DT"] & f(1.word) > 1', ["a", "a"]),
        ('"run"%c :: match.text_genre = "news" & int(match.text_year) >= 2000', ["Run", "run"]),
        ('[word="and" & doc.year < 1950]', ["and"]),
        ('"and" [] within <doc genre="news" year="2000"/>', ["and a"]),
        ('[tag="NN"] within ("a" [])', ["run", "walk"]),
        ('[tag="VB"] !within <s/> containing "Run"', []),
        ('<s/> containing "Run"', ["Run !"]),
        ('(meet [tag="NN"] "and" -1 1)', ["run"]),
        ('(union "walk" "old")', ["old", "walk"]),
        ('[tag contains "RB|CC"] "a"', ["and a"]),
    ],
)
def test_cql(query, expected):
    assert found(query, cql=True) == expected


@pytest.mark.parametrize(
    ("strategy", "adjectives", "nouns"),
    [
        ("standard", ["J J N"], ["N"] * 3),
        ("longest", ["J J N"], ["N N N"]),
        ("shortest", ["N"], ["N"] * 3),
        ("traditional", ["J J N", "J N", "N"], ["N"] * 3),
        ("all", ["J J N", "J N", "N"], ["N", "N N", "N N N", "N", "N N", "N"]),
    ],
)
def test_strategies_as_cqp_and_sketch_engine_have_them(strategy, adjectives, nouns):
    assert found('"J"* "N"', ls.from_texts(["J J N"]), cql=True, strategy=strategy) == adjectives
    assert found(f'(?{strategy}) "N"+', ls.from_texts(["N N N"]), cql=True) == nouns


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('[word="a" "b"]', 'syntax error here\n  [word="a" "b"]\n            ^'),
        ('[word="a"', 'ends too soon\n  [word="a"\n           ^'),
        ('"a" "b', 'quote is not closed\n  "a" "b\n      ^'),
        ("door", "must be in quotes"),
        ('"a" [mood="b"]', "no attribute mood; the corpus has word, xpos, coarse, doc.document"),
        ('"a(b"', "not a valid regular expression"),
        ('"a)|(b"', "not a valid regular expression"),
        ('"a"*', "no tokens at all"),
        ('"a"{3,1}', "wrong way round"),
        ('"a" :: b.word = "x"', "no token has the label b"),
        ('"a" within p', "choose from s"),
        ("([]{1000}){1000}", "too large"),
        ("(" * 300 + '"a"' + ")+" * 300, "nested"),
    ],
)
def test_errors_say_where_and_why(query, message):
    with pytest.raises(ls.ParameterError, match=re.escape(message)):
        found(query, cql=True)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("knock* ... door", ["knocked twice on the door"]),
        ("the ... knocked", ["The old grey café owner knocked"]),
        ("a *{1,2} a", ["a run and a"]),
        ("a run|walk", ["a run", "a walk"]),
        ("(twice on|and) the|a", ["twice on the", "and a"]),
        ("a (run and a|) walk", ["a run and a walk"]),
        ("old grey | more ran", ["old grey", "more ran"]),
        ("run_NN", ["run"]),
        ("r*_VERB", ["ran", "Run"]),
        ("_jj _N*", ["grey café"]),
        ("_: _( _PRP$", [": ( his"]),
        ("snake_case", ["snake_case"]),
        (r"\( his", ["( his"]),
    ],
)
def test_plain_syntax(query, expected):
    assert found(query) == expected


def test_lemmas(write):
    corpus = ls.read(
        write("a.vrt", "<s>\nwent\tgo\tVBD\ngo\tgo\tNN\nis\tbe\tVBZ\n</s>"),
        columns="word,lemma,pos",
    )
    assert found("{go}", corpus) == ["went", "go"]
    assert found("{go|be}_V*", corpus) == ["went", "is"]
    assert found("{go}_VB*", ls.from_texts(["We went."])) == ["went"]


def random_pattern(rng, depth=0):
    """The same pattern in CQL, and as a regular expression over letters with ; for a boundary."""
    choice = rng.random()
    if depth > 2 or choice < 0.35:
        cql, regex = rng.choice(
            [
                ('"a"', "a"),
                ('"b"', "b"),
                ('"c"', "c"),
                ('"z"', "z"),
                ('[word!="a"]', "[^a]"),
                ("[]", "."),
            ]
        )
    elif choice < 0.45:
        return rng.choice(["<s>", "</s>"]), "(?:^|$)"  # one sentence starts where another ends
    else:
        parts = [random_pattern(rng, depth + 1) for _ in range(rng.randint(2, 3))]
        joint = "|" if choice < 0.6 else ""
        cql, regex = (
            f"({f' {joint} '.join(p[0] for p in parts)})",
            f"(?:{joint.join(p[1] for p in parts)})",
        )
    repeat = rng.choice(["", "", "", "?", "*", "+", "{2}", "{0,2}", "{1,3}"] if depth else [""])
    return cql + repeat, regex + repeat


def naive_hits(sentences, fits, strategy):
    every, base = [], 0
    for text in sentences:
        spans = [
            (a, b)
            for a in range(len(text))
            for b in range(a + 1, len(text) + 1)
            if fits(text, a, b)
        ]
        every += [(base + a, base + b) for a, b in spans]
        base += len(text)
    firsts = [(a, b) for a, b in every if not any(c == a and d < b for c, d in every)]
    return {
        "all": every,
        "longest": [
            x for x in every if not any(y != x and y[0] <= x[0] and x[1] <= y[1] for y in every)
        ],
        "shortest": [
            x for x in every if not any(y != x and x[0] <= y[0] and y[1] <= x[1] for y in every)
        ],
        "traditional": firsts,
        "standard": [x for x in firsts if not any(y[1] == x[1] and y[0] < x[0] for y in firsts)],
    }[strategy]


def letters(rng):
    def line():
        return " ".join(rng.choices("abcz", [6, 5, 2, 0.6], k=rng.randint(0, 7)))

    texts = ["\n".join(line() for _ in range(5)) for _ in range(3)]
    corpus = ls.from_texts(texts, input_format="tokens")
    return corpus, ["".join(sentence) for document in sentences_of(corpus) for sentence in document]


@pytest.mark.parametrize("seed", range(12))
def test_against_a_naive_matcher(seed, monkeypatch):
    monkeypatch.setattr(matching, "BLOCK_TOKENS", 16)
    rng = random.Random(seed)
    corpus, sentences = letters(rng)
    for _ in range(25):
        cql, regex = random_pattern(rng)
        if re.fullmatch(regex, ""):
            with pytest.raises(ls.ParameterError, match="no tokens"):
                search(corpus, cql, cql=True)
            continue

        def fits(text, a, b, regex=regex):
            return re.fullmatch(f".{{{a}}}{regex}.{{{len(text) - b}}}", text)

        strategy = rng.choice(matching.STRATEGIES)
        hits = search(corpus, cql, cql=True, strategy=strategy)
        assert list(zip(hits.starts, hits.stops, strict=True)) == naive_hits(
            sentences, fits, strategy
        ), cql


@pytest.mark.parametrize("strategy", matching.STRATEGIES)
def test_labels_against_a_naive_matcher(strategy):
    corpus, sentences = letters(random.Random(0))
    hits = search(
        corpus, '[]? x:[word!="a"] []* y:[] :: x.word = y.word', cql=True, strategy=strategy
    )
    expected = naive_hits(
        sentences, lambda text, a, b: re.fullmatch(r".?([^a]).*\1", text[a:b]), strategy
    )
    assert list(zip(hits.starts, hits.stops, strict=True)) == expected


def test_a_query_that_starts_with_any_token_is_linear_and_a_runaway_one_stops():
    corpus = ls.from_texts(
        [" ".join(f"w{k % 1000}" for k in range(400_000))], input_format="tokens"
    )
    hits = search(corpus, '[]* ([]+ "w5")+ []*', cql=True)
    assert (hits.starts.tolist(), hits.stops.tolist()) == ([0], [400_000])
    with ls.time_limit(0.05), pytest.raises(ls.InputError, match=r"stopped after 0\.05 s"):
        search(corpus, 'a:[] []* b:[] "none"? :: a.word = b.word & a.word = "none"', cql=True)
    with pytest.raises(ls.InputError, match=f"over {machine.MAX_THREADS:,} ways"):
        search(corpus, "a:[] []* b:[] []* c:[] :: a.word = b.word & b.word = c.word", cql=True)


def test_hits_by_form_and_by_group():
    assert counts(ls.hits(TAGGED, "* and *", forms="word")) == {"more and more": 1, "run and a": 1}
    assert counts(ls.hits(TAGGED, "run", forms="xpos")) == {"NN": 1, "VB": 1}
    table = ls.hits(TAGGED, "run", by="year/50")
    assert table.select("year", "count", "words").rows() == [(1900, 0, 14), (2000, 2, 9)]
    assert table["high"][0] == pytest.approx(3.689 / 14 * 1e6, rel=1e-3)  # the exact Poisson bound


def test_intervals_cover_a_rate_whose_hits_cluster():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(100):
        hits = rng.poisson(rng.gamma(0.5, 20, size=40))
        corpus = ls.from_texts(["x " * k + "y " * (500 - k) for k in hits], input_format="tokens")
        low, high = ls.hits(corpus, "x").select("low", "high").row(0)
        covered += low <= 20_000 <= high
    assert covered >= 90
