"""The HMM and Brill's learner, against enumeration, OpenFst and a naive learner."""

import itertools
import math
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
from test_tagging import corpus_of, random_sentences, tagged, tags, treebank

import lexiscope as ls
from lexiscope.learn.features import compiled
from lexiscope.learn.transformations import Text, learn
from lexiscope.tagging.layers import tag_ids
from lexiscope.tagging.methods.baum_welch import allowed_tags, baum_welch


def paths(model, sentence):
    """Every tagging of a sentence with its weight, by the definition."""
    hmm, corpus = model.method, ls.from_texts([sentence], input_format="tokens")
    words, edge = corpus.layers["word"], model.tags.len()
    options = [
        [
            (hmm.lexicon.tags[k], hmm.lexicon.shares[k])
            for k in range(*hmm.lexicon.offsets[e : e + 2])
        ]
        for e in hmm.lexicon.entries(words)[words.ids]
    ]
    for path in itertools.product(*options):
        chain = [edge, edge, *(tag for tag, _ in path), edge]
        moves = [
            hmm.moves.table[hmm.moves.rows[a, b], c]
            for a, b, c in zip(chain, chain[1:], chain[2:], strict=False)
        ]
        emitted = math.prod(share / hmm.priors[tag] for tag, share in path)
        yield [model.tags[int(tag)] for tag, _ in path], math.prod(moves) * emitted


@pytest.mark.parametrize("seed", range(4))
def test_viterbi_and_forward_backward_against_enumeration(seed):
    model = ls.tagging.train(corpus_of(random_sentences(seed, 25)), method="hmm")
    assert model.method.moves.table.sum(axis=1) == pytest.approx(1)
    sentences = ["cats", "a ring bats sing", "bé bé Zed hats a"]
    best, shares, start = [], Counter(), 0
    for sentence in sentences:
        every = list(paths(model, sentence))
        best += max(every, key=lambda path: path[1])[0]
        total = sum(weight for _, weight in every)
        for path, weight in every:
            shares.update(dict.fromkeys(enumerate(path, start), weight / total))
        start += len(sentence.split())
    text = "\n".join(sentences)
    assert tags(model, text) == best
    table = ls.tagging.probabilities(model, ls.from_texts([text], input_format="tokens"))
    assert {(at, tag): p for at, _, tag, p in table.rows()} == pytest.approx(dict(shares))


def test_shortest_path_of_the_transducer_is_the_viterbi_path(cli, write, tmp_path):
    if not shutil.which("fstcompile"):
        pytest.skip("OpenFst is not installed")
    model = ls.tagging.train(corpus_of(random_sentences(1, 25)), method="hmm")
    model.save(tmp_path / "m")
    write("new.txt", "bats Zed")
    assert cli("tagger", "transducer", "m", "-o", "t", "--corpus", "new.txt").status == 0

    def openfst(pipeline, text=""):
        done = subprocess.run(pipeline, shell=True, input=text.encode(), capture_output=True)
        assert not done.stderr
        return done.stdout.decode()

    openfst("fstcompile --isymbols=t.isyms --osymbols=t.osyms t | fstarcsort - hmm.fst")
    for sentence in random_sentences(9, 20, words=("a", "bé", "cats", "bats", "Zed", "ring")):
        line = "".join(f"{k} {k + 1} {word} {word}\n" for k, (word, _) in enumerate(sentence))
        path = openfst(
            "fstcompile --isymbols=t.isyms --osymbols=t.isyms | fstcompose - hmm.fst"
            " | fstshortestpath | fstrmepsilon | fsttopsort | fstprint --osymbols=t.osyms",
            f"{line}{len(sentence)}\n",
        )
        arcs = (row.split("\t") for row in path.splitlines())
        found = [arc[3] for arc in arcs if len(arc) > 3 and arc[3] != "<eps>"]
        assert found == tags(model, " ".join(word for word, _ in sentence))


def test_em_leaves_a_symmetric_start():
    corpus = ls.from_texts(["a b a b a b a b"], input_format="tokens")
    found, likelihoods = baum_welch(corpus, np.ones((2, 2), bool), 60, seed=0)
    assert (np.diff(likelihoods) > -1e-3).all() and likelihoods[-1] > likelihoods[0] + 2
    assert found.size == 8


def test_baum_welch_beats_a_random_choice(data):
    _, text = treebank(data, "en_ewt")
    model = ls.tagging.train(text, method="baum-welch", dictionary=text, layer="upos")
    words = text.layers["word"]
    allowed = allowed_tags(words, words, tag_ids(text.layers["upos"], model.tags), model.tags.len())
    by_chance = (1 / allowed.sum(axis=1))[words.ids].mean()
    assert model.evaluate(text)["value"][0] > by_chance + 0.1


@pytest.mark.parametrize("seed", range(4))
def test_each_rule_is_the_best_by_a_naive_count(seed):
    rng = np.random.default_rng(seed)
    size, bounds = 300, np.array([0, 1, 1, 90, 200, 300])
    words, labels, gold = rng.integers(0, 4, (3, size)).astype(np.int32)
    templates = compiled(["label@0 label@-1", "label@0 w@0 label@2", "label@0 w@1"], ["w"])
    text = Text.of(templates, words[:, None].astype(np.uint64), labels, bounds)

    def contexts(at):
        def near(values, offset):
            return values[at + offset] if text.starts[at] <= at + offset < text.stops[at] else None

        return [(0, near(labels, -1)), (1, words[at], near(labels, 2)), (2, near(words, 1))]

    def best_gain():
        gains = Counter()
        for at, new in itertools.product(range(size), range(4)):
            for context in contexts(at):
                gains[labels[at], context, new] += int(new == gold[at]) - int(
                    labels[at] == gold[at]
                )
        return max(gains.values())

    right = before = np.count_nonzero(labels == gold)
    for _, gain, _ in learn(text, gold, 1):
        assert (gain, np.count_nonzero(labels == gold)) == (best_gain(), right)
        right += gain
    assert best_gain() <= 0 and right > before


def test_rules_can_be_read(cli, tmp_path):
    corpus = tagged("to/TO race/VB\n" * 3 + "the/DT race/NN\n" * 4)
    model = ls.tagging.train(corpus, method="brill")
    assert ls.tagging.rules(model).rows() == [("NN", "VB", "the previous tag is TO", 3)]
    assert tags(model, "to race the race") == ["TO", "VB", "DT", "NN"]
    model.save(tmp_path / "m")
    assert "the previous tag is TO" in cli("tagger", "rules", "m").out
    assert "needs an hmm" in cli("tagger", "transducer", "m", "-o", "t").err
