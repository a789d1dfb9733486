"""Grammars: against NLTK, against brute force, and on the published test sentences."""

import functools
import itertools
import math
import random
import re
import zipfile
from collections import Counter

import nltk
import numpy as np
import pytest
from lxml import etree

import lexiscope as ls
from lexiscope.corpus.views import view
from lexiscope.parsing.bracket_scores import bracket_counts
from lexiscope.parsing.grammars.rules import Word

read = ls.parsing.grammar
CHARTS = ["earley", "cky"]
TOY = """S -> NP VP [1.0]
NP -> NP PP [0.2] | 'owls' [0.4] | 'mice' [0.3] | 'claws' [0.1]
VP -> 'catch' NP [0.7] | VP PP [0.3]
PP -> 'with' NP [1.0]"""
FEATURES = """% start S
S[-INV] -> NP[AGR=?a] VP[AGR=?a] | NP S/NP
S[-INV]/?x -> NP[AGR=?a] VP[AGR=?a]/?x
VP[AGR=?a] -> V[AGR=?a, -TR] | V[AGR=?a, +TR] NP
VP[AGR=?a]/?x -> V[AGR=?a, +TR] NP/?x
NP[AGR=?a] -> D[AGR=?a] N[AGR=?a]
NP/NP ->
NP[AGR=[NUM=sg, PER=1]] -> 'I'
D[AGR=[NUM='sg']] -> 'a'
D -> 'the'
N[AGR=[PER=3]] -> 'sheep'
V[AGR=[NUM=sg, PER=3]] -> 'eats'
V[AGR=[NUM=pl]] -> 'eat'
V[AGR=[PER=1], +TR] -> 'eat'
"""
SENTENCES = [list(words) for n in range(5) for words in itertools.product("ab", repeat=n)]


def random_grammar(seed, empty=True):
    """With left recursion and cycles, and perhaps empty rules."""
    rng, lines = random.Random(seed), []
    for left in "SAB":
        lengths = rng.choices(range(not empty, 4), k=3)
        rights = {" ".join(rng.choices(["S", "A", "B", "'a'", "'b'"], k=n)) for n in lengths}
        rights = sorted(rights | {"'b'" if left == "B" else "'a'"})
        weights = np.array([rng.randint(1, 3) + 4 * own.startswith("'") for own in rights])
        lines += [
            f"{left} -> {own} [{p}]" for own, p in zip(rights, weights / weights.sum(), strict=True)
        ]
    return "\n".join(lines)


def by_depth(grammar, words, depth, weight):
    """The total weight of the trees up to a depth."""

    @functools.cache
    def total(symbols, start, stop, depth):
        if not symbols:
            return int(start == stop)
        if len(symbols) > 1:
            cuts = range(start, stop + 1)
            return sum(
                total(symbols[:1], start, k, depth) * total(symbols[1:], k, stop, depth)
                for k in cuts
            )
        if isinstance(symbols[0], Word):
            return int(words[start:stop] == [symbols[0].text])
        own = [rule for rule in grammar.rules if rule.left == symbols[0] and depth]
        return min(
            sum(weight(rule) * total(rule.right, start, stop, depth - 1) for rule in own), 10**9
        )

    return total((grammar.start,), 0, len(words), depth)


def log2_of(grammar, tree):
    chances = {(rule.left, rule.right): rule.probability for rule in grammar.rules}
    return sum(
        math.log2(
            chances[
                own.label, tuple(Word(c) if isinstance(c, str) else c.label for c in own.children)
            ]
        )
        for own, _, _ in tree.phrases()
    )


@pytest.mark.parametrize("seed", range(25))
def test_counts_probabilities_and_ranks_against_brute_force(seed):
    grammar = read(random_grammar(seed))
    for words in SENTENCES[:15]:
        few, more = (by_depth(grammar, words, depth, lambda _: 1) for depth in (16, 32))
        inside = by_depth(grammar, words, 70, lambda rule: rule.probability)
        for method in CHARTS:
            forest = grammar.parse(words, method=method)
            assert forest.count() == (few if few == more < 10**9 else math.inf)
            assert 2 ** forest.log2_probability() == pytest.approx(inside, rel=1e-6)
            best = forest.best(30)
            assert len({tree for tree, _ in best}) == min(forest.count(), 30)
            assert all(
                tree.words() == words and p == pytest.approx(log2_of(grammar, tree))
                for tree, p in best
            )
            assert all(a >= b - 1e-8 for (_, a), (_, b) in itertools.pairwise(best))
            if forest.count() <= 30:
                assert sum(2**p for _, p in best) == pytest.approx(inside)
        viterbi = grammar.best(words)
        assert viterbi[1] == pytest.approx(best[0][1]) if best else viterbi is None


@pytest.mark.parametrize("seed", range(25))
def test_normal_form_keeps_probabilities_and_its_trees_go_back(seed):
    grammar = read(random_grammar(seed))
    printed = str(grammar.normal_form())
    normal, plain = read(printed), read(re.sub(r"\[.*\]", "", random_grammar(seed))).normal_form()
    assert nltk.PCFG.fromstring(printed).start().symbol() == normal.start
    for left, right, _ in [*normal.rules, *plain.rules]:
        assert list(map(type, right)) in ([str, str], [Word]) or (
            not right and left.startswith("S<")
        )
    for words in SENTENCES:
        forest = grammar.parse(words)
        for other in (normal, normal.from_normal_form()):
            found = 0 if other.unknown_words(words) else 2 ** other.parse(words).log2_probability()
            assert found == pytest.approx(2 ** forest.log2_probability())
        assert bool(forest) == (not plain.unknown_words(words) and bool(plain.parse(words)))
        for tree in itertools.islice(normal.parse(words), 2) if forest else ():
            restored = grammar.restore(tree)
            assert (
                restored.words() == words
                and log2_of(grammar, restored) <= forest.best()[0][1] + 1e-8
            )


def test_the_known_normal_form():
    grammar = read("S -> 'a' S 'b' [0.4] | 'c' [0.6]")
    for each in (grammar, read(str(grammar.normal_form()))):
        assert 2 ** each.parse("a c b").log2_probability() == pytest.approx(0.24)
    assert sorted(grammar.normal_form().from_normal_form().rules) == sorted(grammar.rules)


@pytest.mark.parametrize("method", [*CHARTS, "top-down", "bottom-up"])
def test_trees_against_nltk(method):
    sentence = "owls catch mice with claws with claws with owls"
    theirs = {
        tree.pformat(1000): tree.prob()
        for tree in nltk.InsideChartParser(nltk.PCFG.fromstring(TOY)).parse(sentence.split())
    }
    ours = ls.parsing.parse(TOY, sentence, method=method, best=99)
    assert (
        sorted(ours["tree"]) == sorted(text.split(" (p=")[0] for text in theirs)
        and ours["parses"][0] == 14
    )
    if method in CHARTS:
        assert (2 ** ours["log2_tree"]).to_list() == pytest.approx(
            sorted(theirs.values(), reverse=True)
        )


def test_earley_chart_against_nltk():
    text, words = re.sub(r"\[.*?\]", "", TOY), ["owls", "catch", "mice", "with", "claws"]
    edges = nltk.EarleyChartParser(nltk.CFG.fromstring(text)).chart_parse(words).edges()
    theirs = {
        (
            e.start(),
            e.end(),
            " ".join(
                [
                    f"{e.lhs()} ->",
                    *map(repr, e.rhs()[: e.dot()]),
                    "•",
                    *map(repr, e.rhs()[e.dot() :]),
                ]
            ),
        )
        for e in edges
        if isinstance(e, nltk.parse.chart.TreeEdge)
    }
    ours = set(read(text).chart(words).select("start", "stop", "item").rows())
    assert theirs <= ours and all("-> • '" in item for *_, item in ours - theirs)


@pytest.mark.parametrize(("name", "most"), [("atis", None), ("commandtalk", None), ("alvey", 60)])
def test_published_counts(data, name, most):
    with zipfile.ZipFile(data / "grammars" / "large_grammars.zip") as archive:
        files = {
            path.split("/")[-1]: archive.read(path).decode("latin-1") for path in archive.namelist()
        }
    counts, sentences = zip(
        *re.findall(r"(?m)^(\d+) ?: (.*)", files[f"{name}_sentences.txt"])[:most], strict=True
    )
    grammar = read(files.get(f"{name}.cfg") or files[f"{name}.fcfg"])
    for method in CHARTS:
        assert ls.parsing.parse(grammar, sentences, method=method, count=True)[
            "parses"
        ].to_list() == list(map(int, counts))


def test_vast_forests_are_counted_and_listed_lazily():
    grammar = read("S -> S S | 'a'")
    for n in (41, 120):
        forest = grammar.parse(["a"] * n)
        assert forest.count() == math.comb(2 * n - 2, n - 1) // n > 10**20
        assert len(set(itertools.islice(forest, 50))) == 50
    assert ls.parsing.parse(grammar, "a\n" + "a " * 41, count=True)["parses"].to_list() == [
        "1",
        "2622127042276492108820",
    ]
    assert ls.parsing.parse("S -> S | 'a'", "a", best=2).select("parses", "tree").rows() == [
        ("inf", "(S a)"),
        ("inf", "(S (S a))"),
    ]
    with pytest.raises(ls.InputError, match="at most 250"):
        grammar.parse(["a"] * 100_000)


def test_deep_trees():
    grammar = read(
        "\n".join(f"A{k} -> A{k + 1}" for k in range(3000)) + "\nA3000 -> 'a' | B\nB -> 'a'"
    )
    assert [len(tree.draw().split()) for tree in grammar.parse("a")] == [6003, 6005]


def test_features_against_nltk():
    ours, theirs = (
        read(FEATURES),
        nltk.FeatureChartParser(nltk.grammar.FeatureGrammar.fromstring(FEATURES)),
    )
    phrases, found = ["I", "a sheep", "the sheep", "eat", "eats"], 0
    for parts in itertools.chain(*(itertools.product(phrases, repeat=n) for n in (2, 3))):
        words = " ".join(parts).split()
        assert (
            ours.parse(words).count()
            == len(list(theirs.parse(words)))
            == read(str(ours)).parse(words).count()
        )
        found += bool(ours.parse(words))
    assert found > 20 and all(
        next(theirs.parse(own.split())) for own in ours.generate(sentences=20)
    )
    shared = read(
        "S -> A[X=a, Y=?y] B[Z=?y]\nA[X=(1)?v, Y->(1)] -> 'a'\nB[Z=a] -> 'good'\nB[Z=b] -> 'bad'"
    )
    assert shared.parse("a good") and not shared.parse("a bad")
    with pytest.raises(ls.InputError, match="grow without end"):
        read("A[F=[G=?x]] -> A[F=?x]\nA[F=b] -> 'a'").parse("a")


def test_generation_follows_the_probabilities():
    grammar = read("S -> 'a' S [0.25] | 'b' [0.75]")
    made = grammar.generate(sentences=4000, seed=1)
    assert Counter(made)["a b"] == pytest.approx(4000 * 0.25 * 0.75, rel=0.1)
    assert made == grammar.generate(sentences=4000, seed=1) != grammar.generate(sentences=4000)
    assert max(map(len, map(str.split, read("S -> S S S | 'a'").generate(max_words=9)))) == 9
    with pytest.raises(ls.InputError, match="no sentence"):
        read("S -> 'a' S").generate()


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("NP 'a'", "an arrow"),
        ("NP -> 'a", "not closed"),
        ("NP -> 'a' [0.5]", "every rule has a probability"),
        ("NP -> A -> B", "cannot stand here"),
        ("NP[NUM=] -> 'a'", "a value should come"),
        ("NP[SEM=<x>] -> 'a'", "logic"),
        ("NP" + "[F=" * 99, "nested"),
        ("%start VP", "start symbol"),
    ],
)
def test_an_error_names_its_line(rule, cause):
    with pytest.raises(ls.InputError, match=f"line 3: .*{cause}"):
        read(f"S -> NP\n# a comment\n{rule}")


def test_grammars_as_people_type_them(write):
    typed = "\ufeffS→NP VP [1,0] # so\r\n\r\nNP -> NP PP [.2] | ‘owls’ [0.4]\r\n  | “mice” [0.3] \\\r\n | 'claws' [1e-1]\r\n"
    path = write("a.pcfg", (typed + "\n".join(TOY.split("\n")[2:])).encode("utf-16"))
    assert read(path).rules == read(TOY).rules
    assert read(TOY).parse("Owls CATCH mice").count() == 1
    with pytest.raises(ls.InputError, match=r"line 1: the probabilities of S add up to 0\.9"):
        read("S -> 'a' [0.5] | 'b' [0.4]")
    with pytest.raises(ls.InputError, match="does not have 'cats'"):
        read(TOY).parse("owls catch cats")


def test_backtracking_stops():
    for text, method, message in (
        ("S -> S | 'a'", "top-down", "cycle"),
        ("S -> S | 'a'", "bottom-up", "cycle"),
        ("S -> 'a' |", "bottom-up", "empty rule"),
    ):
        with pytest.raises(ls.InputError, match=message):
            ls.parsing.parse(text, "a", method=method)
    assert ls.parsing.steps("S -> 'b' | 'a'", "a").select("action", "parse").rows() == [
        *(
            ("start", False),
            ("expand S -> 'b'", False),
            ("expand S -> 'a'", False),
            ("match 'a'", True),
        )
    ]


def test_bracket_counts_by_hand(write):
    text = "(S (NP-SBJ (D a) (N b)) (VP (V c) (PRT (R d))) (. .))\n(S (NP (D a)) (N b) (VP (V c) (ADVP (R d) (. .))))"
    assert bracket_counts(*ls.parsing.trees(ls.read(write("a.mrg", text)))) == (3, 4, 4)


def test_rule_probabilities_against_nltk(data, tmp_path):
    corpus = ls.read(data / "ptb_sample.zip", include="wsj_000*")
    ours = {
        (r.left, r.right): r.probability for r in ls.parsing.train_grammar(corpus, parents=0).rules
    }
    trees = [
        nltk.Tree.fromstring(re.sub(r"(\(\w+)[-=|]\S*", r"\1", str(tree)))
        for tree in ls.parsing.trees(corpus)
    ]
    theirs = nltk.induce_pcfg(
        nltk.Nonterminal("S"), [rule for tree in trees for rule in tree.productions()]
    )
    short = [rule for rule in theirs.productions() if rule.is_nonlexical() and len(rule) < 3]
    assert [ours[str(r.lhs()), tuple(map(str, r.rhs()))] for r in short] == pytest.approx(
        [r.prob() for r in short]
    )


def test_treebank_grammar(data, tmp_path):
    corpus = ls.read(data / "ptb_sample.zip")
    held, documents = np.arange(corpus.n_sentences) % 10 == 9, np.arange(corpus.n_documents)
    ls.parsing.train_grammar(view(corpus, documents, ~held)).save(tmp_path / "a.pcfg")
    short = view(corpus, documents, held & (np.diff(corpus.sentence_offsets) <= 30))
    assert ls.evaluate(tmp_path / "a.pcfg", short).filter(metric="f1_40")["value"].item() >= 0.72
    (tree,) = ls.parsing.parse(tmp_path / "a.pcfg", "The zarfs didn't splork.")["tree"]
    assert tree == "(S (NP (DT The) (NNS zarfs)) (VP (VBD did) (RB n't) (VP (VB splork))) (. .))"


def test_drawings():
    tree = ls.parsing.Tree(
        "S", [ls.parsing.Tree("NP", ["<a&>"]), ls.parsing.Tree("X", []), "猫\x1b"]
    )
    assert tree.draw().split("\n") == [
        "     S",
        "  ┌──┼──┐",
        " NP  X  │",
        "  │  │  │",
        "<a&> ε 猫�",
    ]
    assert ls.parsing.Tree("S", ["catch", "mice", "a"]).draw().endswith("catch mice a")
    texts = [own.text for own in etree.fromstring(tree._repr_svg_()) if own.text]
    assert sorted(texts) == sorted(["S", "NP", "X", "<a&>", "ε", "猫�"])


def test_commands(cli, write, tmp_path):
    write("a.pcfg", TOY)
    write("a.txt", "owls catch mice with claws\n\nowls catch cats\nmice\n")
    write("one.txt", "owls catch mice")
    outcome = cli("parse", "a.pcfg", "a.txt", "--count", "--format", "json")
    assert [(row["parses"], row["unknown"]) for row in outcome.rows] == [
        (2, None),
        (0, "cats"),
        (0, None),
    ] and "'cats'" in outcome.err
    assert "parse 2 of 2" in cli("parse", "a.pcfg", "a.txt", "--draw", "--plot", "t.svg").out
    assert b"claws" in (tmp_path / "t.svg").read_bytes()
    assert (
        cli(
            "parse", "a.pcfg", "one.txt", "--explain", "--method", "bottom-up", "--format", "json"
        ).rows[1]["action"]
        == "shift 'owls'"
    )
    assert cli("parse", "a.pcfg", "a.txt", "--explain").status == 1
    assert cli("grammar", "normal-form", "a.pcfg", "-o", "n.pcfg").status == 0
    assert sorted(
        read(cli("grammar", "normal-form", "n.pcfg", "--back").out).rules, key=str
    ) == sorted(read(TOY).rules, key=str)
    assert cli("grammar", "generate", "a.pcfg").out.splitlines() == read(TOY).generate()
    write("a.mrg", "(S (NP (N owls)) (VP (V catch) (NP (N mice))))")
    assert cli("train", "grammar", "a.mrg", "-o", "b.pcfg").status == 0
    assert {
        row["value"] for row in cli("evaluate", "b.pcfg", "a.mrg", "--format", "json").rows
    } == {1}
    assert "no trees" in cli("train", "grammar", "a.txt", "-o", "c.pcfg").err


def test_probabilities_that_rounding_puts_over_one_make_no_cycle_gain():
    forest = ls.parsing.grammar("S -> S [0.505] | S [0.5] | 'a' [0.004]").parse("a")
    assert forest.log2_probability() == pytest.approx(0, abs=1e-6)
    assert [str(tree) for tree, _ in forest.best(2)] == ["(S a)", "(S (S a))"]


def test_features_are_written_as_they_are_read_and_their_symbols_are_checked(caplog):
    written = str(ls.parsing.grammar("S[X='a b', Y='True', Z=True] -> 'a' NP"))
    assert "S[X='a b',Y='True',+Z]" in written and "No rule has NP" in caplog.text
    assert str(ls.parsing.grammar(written)) == written
    with pytest.raises(ls.InputError, match="start symbol"):
        ls.parsing.grammar("%start X\nS[A=1] -> 'a'")


def test_generation_gives_up_a_try_that_makes_no_words():
    assert ls.parsing.grammar("S -> S S S |").generate(max_words=10**9) == [""] * 10


def test_a_drawing_is_not_written_as_a_table(cli, write):
    write("a.pcfg", TOY)
    write("a.txt", "owls catch mice")
    assert "--draw gives no table" in cli("parse", "a.pcfg", "a.txt", "--draw", "-o", "a.csv").err
