"""Dependency parsers, sketches and attachment."""

import gzip
import itertools
import math
from collections import Counter

import conllu
import numpy as np
import polars as pl
import pytest
from lxml import etree
from test_pipelines import EWT_DEV, scores, values
from test_tagging import treebank

import lexiscope as ls
from lexiscope.parsing.dependency.arcs import arcs
from lexiscope.parsing.dependency.shapes import are_trees, projective
from lexiscope.parsing.dependency.spanning_tree import Graph, best_tree
from lexiscope.runtime.kernels import kernel

METHODS = ["shift-reduce", "mst", "cascade"]


def is_tree(heads):
    """Heads count from 0, and -1 is the root."""
    reached = {-1}
    for _ in heads:
        reached |= {k for k, head in enumerate(heads) if head in reached}
        if len(reached) > len(heads):
            break
    return list(heads).count(-1) == 1 and len(reached) == len(heads) + 1


def crossings(heads):
    arcs = [sorted(arc) for arc in enumerate(heads)]
    return sum(a < c < b < d for (a, b), (c, d) in itertools.permutations(arcs, 2))


def all_heads(n):
    return list(itertools.product(range(-1, n), repeat=n))


def as_conllu(heads, words="abcd"):
    rows = (
        f"{k + 1}\t{words[k]}\t_\t{words[k].upper()}\t_\t_\t{h + 1}\tr{k}\t_\t_\n"
        for k, h in enumerate(heads)
    )
    return "".join(rows) + "\n"


@pytest.fixture(scope="module")
def dev(data):
    sentences = conllu.parse(gzip.decompress(EWT_DEV.read_bytes()).decode())
    return ls.read(EWT_DEV), [
        [word for word in own if isinstance(word["id"], int)] for own in sentences
    ]


@kernel
def _best_tree(graph, n, heads):
    best_tree(graph, n, heads)


@pytest.mark.parametrize("n", range(1, 6))
def test_spanning_tree_against_all_trees(n):
    trees, rng = np.array(list(filter(is_tree, all_heads(n)))), np.random.default_rng(n)
    for _ in range(200):
        graph, found = Graph.of(n), np.zeros(n, np.int64)
        graph.scores[:n] = weights = rng.integers(-4, 5, (n, n + 1))
        _best_tree(graph, n, found)
        assert is_tree(np.where(found == n, -1, found))
        assert weights[range(n), found].sum() == weights[range(n), trees].sum(axis=1).max()


def test_trees_and_lifting_against_naive_versions():
    for heads in all_heads(5)[::3]:
        own, bounds = np.array(heads), np.array([0, 5])
        assert are_trees(own, bounds)[0] == is_tree(heads)
        if is_tree(heads):
            lifted = projective(own, bounds).tolist()
            assert is_tree(lifted) and not crossings(lifted)
            assert (lifted == list(heads)) == (not crossings(heads))


@pytest.mark.parametrize(
    ("method", "least"), [("shift-reduce", 0.87), ("mst", 0.82), ("cascade", 0.83)]
)
def test_accuracy_and_valid_trees_at_any_length(data, tmp_path, method, least):
    train, held = treebank(data, "fr_sequoia")
    ls.annotation.train_parser(train, method=method, epochs=4).save(tmp_path / "m")
    assert scores(tmp_path / "m", held)["uas"] >= least
    text = (
        "a\n\n日本 語\n" + "le chat , et de " * 2000 + "\n" + "\n".join(held.texts().str.head(9000))
    )
    parsed = ls.annotate(ls.from_texts([text], input_format="tokens"), tmp_path / "m")
    heads, names = [int(own) - 1 for own in values(parsed, "head")], values(parsed, "deprel")
    assert all(
        is_tree(heads[a:b]) for a, b in itertools.pairwise(np.unique(parsed.sentence_offsets))
    )
    assert [name == "root" for name in names] == [head == -1 for head in heads]


@pytest.mark.parametrize("method", METHODS)
def test_crossing_untyped_and_broken_training_trees(write, caplog, method):
    crossing = [2, 3, -1, 2]
    corpus = ls.read(write("a.conllu", as_conllu(crossing) * 9 + as_conllu([1, 0])))
    model = ls.annotation.train_parser(corpus, method=method, untyped=True)
    assert "1 sentence with no tree with one root; the first is number 10" in caplog.text
    parsed = model.tag(ls.from_texts(["a b c d"]))
    assert values(parsed, "head") == list("3403" if method == "mst" else "3303")
    assert values(parsed, "deprel") == ["dep", "dep", "root", "dep"]
    lone = ls.annotation.train_parser(ls.read(write("b.conllu", as_conllu([-1]))), method=method)
    assert values(lone.tag(ls.from_texts(["a b"])), "head").count("0") == 1


def test_a_trace_builds_the_tree(write):
    for heads in filter(is_tree, all_heads(4)):
        corpus = ls.read(write("a.conllu", as_conllu(heads)))
        if crossings(heads):
            with pytest.raises(ls.InputError, match="cross"):
                ls.parsing.trace(corpus)
            continue
        stack, queue, found = [], list("abcd"), [-1] * 4
        for _, shown, waiting, action, _ in ls.parsing.trace(corpus).rows():
            assert (shown.split(), waiting.split()) == (stack, queue)
            if action == "shift":
                stack.append(queue.pop(0))
            elif action != "done":
                dependent = stack.pop(-2 if action == "left-arc" else -1)
                found["abcd".index(dependent)] = "abcd".index(stack[-1])
        assert found == list(heads)


def test_drawing(write):
    graph = ls.parsing.draw(
        ls.read(write("a.conllu", as_conllu([-1]) + as_conllu([1, -1, 1], "a<c"))), sentence=2
    )
    assert repr(graph).split("\n") == ["┌─▶ a  A  r0", "├─● <  <  r1", "└─▶ c  C  r2"]
    assert [own.text for own in etree.fromstring(graph._repr_svg_()) if own.text].count("<") == 2


def test_queries_against_a_scan(dev):
    corpus, sentences = dev
    expected = [
        word["form"]
        for words in sentences
        for word in words
        if word["deprel"] == "obj"
        and (head := words[word["head"] - 1])["lemma"] == "have"
        and not any(other["head"] == head["id"] and other["lemma"] == "I" for other in words)
    ]
    query = '[deprel="obj" & head(lemma="have" & !child (lemma="I"))]'
    assert ls.concordance(corpus, query, cql=True)["match"].to_list() == expected != []


def test_sketch_against_a_scan_and_its_own_lines(dev):
    corpus, sentences = dev
    words = [(word, own[word["head"] - 1]) for own in sentences for word in own]
    lemmas = Counter(word["lemma"].lower() for word, _ in words)
    node = sum((word["lemma"], word["upos"]) == ("have", "VERB") for word, _ in words)
    objects = Counter(
        word["lemma"].lower()
        for word, head in words
        if word["deprel"] == "obj"
        and word["upos"] in ("NOUN", "PROPN")
        and (head["lemma"], head["upos"]) == ("have", "VERB")
    )
    table = ls.sketch(corpus, "Have", pos="verb", per_relation=0)
    found = table.filter(relation="object").select("term", "count", "score").rows()
    assert {term: count for term, count, _ in found} == {
        term: n for term, n in objects.items() if n > 1
    }
    term, count, score = found[0]
    assert score == pytest.approx(14 + math.log2(2 * count / (node + lemmas[term])))
    for relation, term, count in table.select("relation", "term", "count").rows()[::4]:
        assert ls.sketch_lines(corpus, "have", relation, term, pos="verb").height == count


def test_sketches_of_plain_english(tom, caplog):
    table = ls.sketch(tom, "door")
    assert table.equals(ls.sketch(ls.annotate(tom), "door"))
    assert "open" in table.filter(relation="object of")["term"]
    both = ls.sketch(tom, "boy", versus="girl", per_relation=0, min_count=1)
    alone = ls.sketch(tom, "girl", per_relation=0, min_count=1).filter(relation="modifier")
    assert set(
        both.filter(relation="modifier")
        .drop_nulls("versus_score")
        .select("term", "versus_score")
        .rows()
    ) == set(alone.select("term", "score").rows())
    assert ls.sketch(tom, "went").is_empty() and "a form of go" in caplog.text
    assert ls.sketch(ls.from_texts([""]), "go", versus="come").is_empty()


def test_compounds_and_triples():
    text = "A well-known man ran out of the house. She picked up the keys and opened the door. The door was not closed by Tom."
    corpus = ls.from_texts([text])
    assert ls.sketch(corpus, "man", min_count=1).select("relation", "term").rows() == [
        ("subject of", "run"),
        ("modifier", "well-known"),
    ]
    assert ls.sketch(corpus, "house", min_count=1).select("relation", "term").rows() == [
        ("… out of ~", "run")
    ]
    assert ls.triples(corpus).drop("document", "sentence").rows() == [
        *(
            ("she", "pick up", "key", False, False),
            ("she", "open", "door", False, False),
            ("tom", "close", "door", True, True),
        )
    ]
    assert (
        ls.triples(corpus, verb="Pick").height == 1
        and ls.triples(ls.from_texts(["Hello"])).is_empty()
    )


def test_attachment(data, write):
    files = [data / "ppattach" / name for name in ("training.gz", "devset.gz")]
    assert ls.parsing.attach(*files, score=True)["value"][0] >= 0.84
    assert ls.parsing.attach(*files, score=True, method="association")["value"][0] >= 0.8
    known = write(
        "a.csv",
        "My cases\nVerb;Noun;Prep;Noun;Site\n\neat;pie;with;fork;v\neats;pie;with;jam;N\neat;rice;with;jam;n\n",
    )
    found = ls.parsing.attach(
        known, write("b.txt", "eating pie with fork\neat pie with cream\ncut cake in two\n")
    )
    assert found["p_noun"].to_list() == pytest.approx([0, 3 / 5, 0.5]) and found[
        "predicted"
    ].to_list() == list("VNN")
    with pytest.raises(ls.InputError, match="four words"):
        ls.parsing.attach(known, write("c.csv", "a,b,c,d\ne,,g,h\ni,j,k,l\n"))


def test_commands(cli, write, tmp_path):
    write("a.txt", "She opened the old door. He opened the old door. They shut the new window.")
    rows = cli("sketch", "a.txt", "door", "--format", "json", "--plot", "a.svg").rows
    assert [row["term"] for row in rows] == ["open", "old"] and b"object of" in (
        tmp_path / "a.svg"
    ).read_bytes()
    assert (
        len(cli("sketch", "a.txt", "door", "--lines", "modifier=old", "--format", "json").rows) == 2
    )
    assert len(cli("triples", "a.txt", "--format", "json").rows) == 3
    assert "window" in cli("draw", "a.txt", "--sentence", "3").out
    assert cli("draw", "a.txt", "--plot", "a.png").status == 0
    assert "no sentence 4" in cli("trace", "a.txt", "--sentence", "4").err
    assert "no heads" in cli("train", "parser", "a.txt", "-o", "m").err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He not only won the race but broke the record.", "he win race, he break record"),
        ("Tom did not eat the bread or drink the soup.", "-tom eat bread, -tom drink soup"),
        ("Tom did not eat the bread but drank the soup.", "-tom eat bread, tom drink soup"),
        ("Tom neither ate the bread nor drank the soup.", "-tom eat bread, -tom drink soup"),
        (
            "Tom did not eat the bread, drink the soup or cut the cake.",
            "-tom eat bread, -tom drink soup, -tom cut cake",
        ),
        ("Tom ate no bread.", "-tom eat bread"),
        ("Tom no longer eats bread.", "-tom eat bread"),
        ("Tom ate no bread or soup.", "-tom eat bread, -tom eat soup"),
        ("Tom ate the bread but not the soup.", "tom eat bread, -tom eat soup"),
        ("Tom did not eat the bread but the soup.", "-tom eat bread, tom eat soup"),
        ("Neither Tom nor Ann ate the bread.", "-ann eat bread, -tom eat bread"),
        (
            "Tom and Ann opened the door and the window.",
            "ann open door, ann open window, tom open door, tom open window",
        ),
        ("The door was opened by Tom and Ann.", "ann open door, tom open door"),
    ],
)
def test_triples_of_joined_and_negated_words(text, expected):
    rows = ls.triples(ls.from_texts([text])).select("negated", "subject", "verb", "object").rows()
    assert ", ".join("-" * negated + " ".join(words) for negated, *words in rows) == expected


def test_attachment_columns_go_by_their_names(write):
    known = "verb,noun,noun2,prep,label\neat,pizza,fork,with,V\neat,pizza,cheese,with,N"
    cases = write("b.csv", "P,Noun 2,Noun 1,Verb\nwith,cheese,pizza,eat\nwith,fork,pizza,eat\n")
    assert ls.parsing.attach(write("a.csv", known), cases).drop("p_noun").rows() == [
        ("eat", "pizza", "with", "cheese", "N"),
        ("eat", "pizza", "with", "fork", "V"),
    ]


def test_the_arcs_around_some_tokens_are_those_of_the_whole_corpus(dev):
    corpus = dev[0]
    nodes = np.flatnonzero(np.random.default_rng(0).random(corpus.n_tokens) < 0.1).tolist()
    touches = pl.col("position").is_in(nodes) | pl.col("head").is_in(nodes)
    some, every = (arcs(corpus, around).filter(touches) for around in (np.array(nodes), None))
    assert set(some.rows()) == set(every.rows())
    assert every["shared"].any() and every["rest"].count()


def test_a_sketch_prefers_an_open_class():
    corpus = ls.from_texts(["I have eaten. We have gone. They have left. You have money."])
    assert ls.sketch(corpus, "have", min_count=1)["term"].to_list() == ["money"]
