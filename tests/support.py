"""Shared by the tests: where the data is, naive versions of things, and random corpora."""

import gzip
import os
import random
from collections import Counter
from pathlib import Path

import click
import pytest

import lexiscope as ls
from lexiscope.cli.app import lexiscope

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("LEXISCOPE_DATA", ROOT.parent / "shared" / "data"))
TOM_SAWYER = DATA / "gutenberg" / "twain_tom-sawyer_74-0.txt"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the shared test data is not here")


def commands(group=lexiscope, prefix=""):
    """Every command, by the words that call it."""
    found = {}
    for name, command in group.commands.items():
        is_group = isinstance(command, click.Group)
        found |= commands(command, f"{name} ") if is_group else {prefix + name: command}
    return found


def tokens(text, **options):
    return ls.tokenize(ls.from_texts([text], **options))["token"].to_list()


def sentences_of(corpus):
    """Each document as a list of sentences, each a list of tokens."""
    words = corpus.layers["word"].values().to_list()
    edges, firsts = corpus.sentence_offsets, corpus.document_sentences
    return [
        [words[edges[s] : edges[s + 1]] for s in range(firsts[d], firsts[d + 1])]
        for d in range(corpus.n_documents)
    ]


def counts(table):
    return dict(table.select("term", "count").rows())


def random_texts(seed, documents=4, vocabulary=6, lines=6, length=12):
    """Texts in the `tokens` format with few types, so that n-grams recur."""
    rng = random.Random(seed)
    words = [f"w{k}" for k in range(vocabulary)] + ["W0", "W1", ",", "!"]
    return [
        "".join(
            " ".join(rng.choices(words, k=rng.randint(0, length))) + "\n"
            for _ in range(rng.randint(0, lines))
        )
        for _ in range(documents)
    ]


def random_corpus(seed, **shape):
    return ls.from_texts(random_texts(seed, **shape), input_format="tokens")


def naive_ngrams(corpus, n):
    """A Counter of folded word n-grams for each document."""
    return [
        Counter(
            " ".join(gram).lower()
            for sentence in document
            for gram in (sentence[k : k + n] for k in range(len(sentence) - n + 1))
            if all(any(letter.isalnum() for letter in word) for word in gram)
        )
        for document in sentences_of(corpus)
    ]


def treebank_paragraphs(path):
    """The documents of a UD treebank, as paragraphs of the sentences' raw texts."""
    documents = []
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            if line.startswith("# newdoc"):
                documents.append([[]])
            elif line.startswith("# newpar") and documents[-1][-1]:
                documents[-1].append([])
            elif line.startswith("# text = "):
                documents[-1][-1].append(line.removeprefix("# text = ").rstrip("\n"))
    return documents


def built_peer(name):
    """A program that `benchmarks/install-peers` builds; the test is skipped without it."""
    home = Path(os.environ.get("LEXISCOPE_PEERS", Path.home() / ".cache" / "lexiscope-peers"))
    if not (home / "bin" / name).exists():
        pytest.skip(f"{name} is not built")
    return home / "bin" / name


def zipfian_lines(seed, lines=300, words=60, length=9):
    rng = random.Random(seed)
    vocabulary, weights = [f"w{k}" for k in range(words)], [(k + 1) ** -1.3 for k in range(words)]
    return [
        " ".join(rng.choices(vocabulary, weights, k=rng.randint(1, length))) for _ in range(lines)
    ]


def trained(lines, **options):
    return ls.lm.train(ls.from_texts(lines, input_format="tokens"), **options)


def distribution(model, context):
    return dict(model.predict(context, top=0).select("word", "probability").rows())


def arpa_entries(path):
    """Each n-gram of an ARPA file, with its log probability and back-off."""
    entries = {}
    for line in Path(path).read_text("utf-8").split("\n"):
        if "\t" in line:
            probability, gram, *backoff = line.split("\t")
            entries[gram] = (float(probability), float(backoff[0]) if backoff else 0.0)
    return entries
