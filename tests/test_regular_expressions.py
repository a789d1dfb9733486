"""Users' regular expressions mean what they do in PCRE, and none can hang a command."""

import random

import polars as pl
import pytest

import lexiscope as ls
from lexiscope.text import expressions
from lexiscope.text.expressions import Backtracking, Expression
from lexiscope.text.pcre import translated

LETTERS = [*"aabbAkKsS1_-&~[]<>{},.^$\\ \t\néÉßẞσςΣжЖ²½٣€«中\u212a\u017f\xa0\x0b\u2028ıİ"]
NAMES = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit"
SETS = [
    *(rf"\{letter}" for letter in "dDsSwWhHvV"),
    *str.split(r"\pL \PL \p{Lu} \P{Ll} \p{^Lu} \p{L&} \p{Xan} \p{Xsp} \p{Sc} \p{No} \p{Cyrillic}"),
]
CHARACTERS = [
    *"abAkKs1_&~<>,éÉßσΣж² ",
    *str.split(
        r"\< \> \. \- \] \\ \& \e \t \n \x61 \x{e9} \141 \o{101} \cJ \N{U+3c3} \Q.^\E \Q]\E"
    ),
]
SIGNS = (
    r". . ^ $ \A \z \Z \b \B \N \R \1 \g{-1} \g<1> (?:[[:<:]]) (?:[[:>:]]) { } ] {e} {,} \E (?#a)"
)
FLAGS = ["(?i)", "(?-i)", "(?s)", "(?m)", "(?x)", "(?xx)", "(?U)", "(?^)"]
REPEATS = ["*", "+", "?", "{2}", "{,2}", "{1,}", "{ 1, 2 }", "*?", "+?", "*+", "++", "?+", "{1,2}+"]
OPENINGS = ["(", "(", "(?:", "(?i:", "(?>", "(?=", "(?!", "(?|", "(?<=", "(?<!"]


def random_class(rng):
    members = [
        *(CHARACTERS, SETS, ["&&", "--", "~~", "[", "-", "^", "a-z", "+--", "A-a", "à-ÿ", r"\b"]),
        [f"[:{sign}{name}:]" for name in NAMES.split() for sign in ("", "^")],
    ]
    inside = "".join(rng.choice(rng.choice(members)) for _ in range(rng.randint(1, 3)))
    return f"[{rng.choice(['', '', '^', ']', '^]'])}{inside}]"


def random_pattern(rng, depth=0):
    parts = []
    for _ in range(rng.randint(1, 3)):
        kind = rng.random()
        if kind < 0.15 and depth < 2:
            part = f"{rng.choice(OPENINGS)}{random_pattern(rng, depth + 1)})"
        elif kind < 0.45:
            part = random_class(rng)
        else:
            part = rng.choice(rng.choice([CHARACTERS, CHARACTERS, SETS, SIGNS.split(), FLAGS]))
        parts.append(
            part + rng.choice(REPEATS) * (rng.random() < 0.35) + "|" * (rng.random() < 0.1)
        )
    return "".join(parts)


def disagreements(seed, patterns):
    pcre2 = pytest.importorskip("pcre2")
    rng, compared = random.Random(seed), 0
    texts = ["", *LETTERS, *("".join(rng.choices(LETTERS, k=2 + k % 3)) for k in range(150))]
    texts += ["aa", "aab", "ab", "aA", "a\n", "a\nb", "a{e}", "{,}", ".^", "a²"]
    for _ in range(patterns):
        pattern, flags = random_pattern(rng), rng.choice(["", "s", "si"])
        # The binding takes JavaScript's escape for a code in place of PCRE's own.
        spelt = f"(?{flags}){pattern}".replace(r"\x{e9}", r"\u00e9")
        try:
            theirs = pcre2.compile(spelt, pcre2.NOOPT, jit=False)
            finders = {True: theirs.fullmatch, False: theirs.search}
            answers = {whole: [bool(find(t)) for t in texts] for whole, find in finders.items()}
        except pcre2.PatternError, pcre2.LibraryError:  # invalid, or it recurs without end
            continue
        try:
            ours, compared = Expression(pattern, flags), compared + 1
        except ls.ParameterError as error:
            assert "look-behind cannot have" in str(error)
            continue
        slow = Backtracking(translated(pattern, flags).backtracking, pattern)
        for whole, wanted in answers.items():
            for found in (
                ours.matches(pl.Series(texts), whole=whole),
                slow.matches(texts, whole=whole),
            ):
                if wrong := [
                    text for text, a, b in zip(texts, wanted, found, strict=True) if a != b
                ]:
                    yield pattern, flags, whole, wrong[:3]
    assert compared > patterns / 2


def test_random_patterns_match_as_in_pcre():
    assert list(disagreements(0, 400)) == []


@pytest.mark.parametrize(
    ("query", "text", "wanted"),
    [
        ('"[[:upper:]].*"', "Émile Ärger Київ Paris tree", "Émile Ärger Київ Paris"),
        ('"[[:alpha:]]+"', "naïve 42 λόγος", "naïve λόγος"),
        ('"[[:punct:]]"', "« a + — €", "« + —"),
        (r'"\<"', "a < b", "<"),
        (r'"\<b\>"', "b <b>", "<b>"),
        (r'"\Qa.b*\E"', "a.b* axb a.b", "a.b*"),
        (r'"\Q(a"', "(a a", "(a"),
        ('"[a&&b]"', "a & b c", "a & b"),
        ('"[a-z&&[^aeiou]]+"', "try tree & 7", "try"),
        (r'"(?=.)[\w--[\d_]]+"', "été a1 a_b", "été"),
        ('"[+--]"', "+ , - a", "+ , -"),
        ('"[a[b]c]"', "ac] [c] a c", "ac] [c]"),
        ('"a++a"', "aa aaa", ""),
        ('"ab{,1}"', "a ab abb", "a ab"),
        ('"(?=c)cat{e}"', "cat cot cat{e}", "cat{e}"),
        (r'"(a|b)\g<1>"', "aa ab c", "aa ab"),
        (r'"(.)\1"%c', "aA ab", "aA"),
        ('"οδος"%c', "ΟΔΟΣ οδοσ οδό", "ΟΔΟΣ οδοσ"),
        (r'"\w+"', "हिन्दी m² می\u200cروم -", "हिन्दी m² می\u200cروم"),
        (r'"caf\u00e9|\N{EURO SIGN}"', "café € cafe", "café €"),
        ('"(?<!x)un.*(?<!ed)"', "undo united", "undo"),
    ],
)
def test_cql(query, text, wanted):
    lines = ls.concordance(ls.from_texts([text], input_format="tokens"), query, cql=True)
    assert lines["match"].to_list() == wanted.split()


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("[:upper:]", r"\[\[:upper:\]\]"),
        ("[[:uper:]]", "there is no class"),
        ("*ing", r"write \.\*"),
        (r"\y", "bad escape"),
        (r"\p{Nothing}", "unknown property"),
        ("[z-a]", "backwards"),
        ("[a", "missing ]"),
        ("(" * 300 + ")" * 300, "nested"),
        ("(?=a)((a{999}){999}){999}", "repeats too much"),
        ("((a{999}){999}){999}", "repeats too much"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(ls.ParameterError, match=cause):
        Expression(pattern)


@pytest.mark.parametrize(
    ("pattern", "headings"),
    [
        ("^(a+)+$", ["aaaa"]),
        ("^[[:upper:]]+$", ["ÉTÉ"]),
        (r"^(?!a)(?P<x>\w)\w(?P=x)\Z", ["ÉTÉ"]),
        (r"(?i)(?<=^part )\d\b", ["Part 1"]),
    ],
)
def test_split(write, pattern, headings):
    path = write("book.txt", f"aaaa\n{'a' * 60}!\nÉTÉ\r\nPart 1\nPart 1½\n")
    assert ls.read(path, split=pattern).documents["heading"].drop_nulls().to_list() == headings


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(expressions, "_SPARE_SECONDS", 0.05)


@pytest.mark.parametrize(
    "arguments",
    [
        ["info", "--split", "^(?=a)(a|aa)+$"],
        ["info", "--token-pattern", "(a|aa)+$"],
        ["kwic", "--cql", '"(?=a)(a|aa)+"'],
        ["train", "tagger", "--method", "regex", "--rules", "(?=a)(a|aa)+c=X", "-o", "model"],
        ["chunk", "--grammar", "X: {(<X>|<X><X>)+<Y><Y>}", "-o", "chunks.iob"],
    ],
)
def test_endless_backtracking_is_stopped(cli, write, impatient, arguments):
    is_tagged = arguments[0] in ("train", "chunk")
    write("a.txt", f"{'a' * 80}bc/Y {'a/X ' * 80}a/Y\n" if is_tagged else f"{'a' * 80}b\n")
    done = cli(
        *arguments[: 1 + ("tagger" in arguments)],
        "a.txt",
        *arguments[1 + ("tagger" in arguments) :],
        *["--input-format", "tagged"] * is_tagged,
    )
    assert done.status == 2
    assert "backtracks without end" in done.err


def test_many_slow_words_share_one_allowance(impatient):
    words = pl.Series([f"{'a' * 18}b{k}" for k in range(200_000)])
    with pytest.raises(ls.ParameterError, match="backtracks without end"):
        Expression("(?=a)(a|aa)+").matches(words, whole=True)


def test_a_long_condition_is_read_quickly():
    corpus = ls.from_texts(["a", "b"])
    with pytest.raises(ls.ParameterError, match="no condition"):
        corpus.where(" " * 50_000 + "x" + " " * 50_000)
    with pytest.raises(ls.InputError, match="no document has"):
        corpus.where("document=" + "*a" * 2000)
