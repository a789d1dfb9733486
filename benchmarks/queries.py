"""Queries, collocations and keywords beside their peers, and how the worst queries grow."""

import json
import re
import subprocess
from functools import partial

import nltk
import polars as pl

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import race, scratch, seconds, versus

PATTERNS = ["[a-z]+ly", "[a-z]+ed", "in|on|by|with"]
NODE = "water"
DOCUMENTS = 500


def dictionary(times=1):
    """GCIDE in lower case as 500 documents, of which every fifth is the target."""
    paragraphs = inputs.gcide().read_text("utf-8").lower().split("\n\n")
    size = -(-len(paragraphs) // DOCUMENTS)
    texts = ["\n\n".join(paragraphs[k : k + size]) for k in range(0, len(paragraphs), size)]
    return {
        f"{'reference' if k % 5 else 'target'}-{k}": text for k, text in enumerate(texts * times)
    }


def cql(attribute):
    return " ".join(f'[{attribute}="{pattern}"]' for pattern in PATTERNS)


def python_scan(words):
    a, b, c = (re.compile(pattern).fullmatch for pattern in PATTERNS)
    return [k for k in range(len(words) - 2) if a(words[k]) and b(words[k + 1]) and c(words[k + 2])]


def nltk_scores(finder, measures):
    finder.apply_freq_filter(5)
    return finder.score_ngrams(measures.likelihood_ratio)


def peer_times(texts, corpus):
    with scratch() as folder:
        (folder / "texts").mkdir()
        for name, text in texts.items():
            (folder / "texts" / f"{name}.txt").write_text(text, "utf-8")
        ls.tokenize(corpus).select(
            "token", file_id="document", side=pl.col("document").str.extract("^([a-z]+)")
        ).write_parquet(folder / "tokens.parquet")
        for peer in ("polars-corpus", "conc"):
            line = [inputs.environment(peer), "-m", "benchmarks.corpus_peers", peer, folder]
            printed = subprocess.check_output(
                [*line, cql("token"), NODE, "query,collocates,keywords"]
            )
            yield peer, json.loads(printed.splitlines()[-1])


def beside_peers():
    texts = dictionary()
    corpus = ls.from_texts(texts)
    words = corpus.layers["word"].values().to_list()
    peers = dict(peer_times(texts, corpus))
    target, reference = (
        corpus.where(pl.col("document").str.starts_with(side)) for side in ("target", "reference")
    )
    query = partial(ls.hits, corpus, cql("word"), cql=True)
    assert query()["count"].item() == len(python_scan(words))
    ours, scan = race(query, partial(python_scan, words))
    job = "A query of three regular expressions"
    yield versus(job, ours, "polars-corpus", peers["polars-corpus"]["query"], 2)
    yield versus(job, ours, "A Python scan", scan, 50)

    older = {"measure": "log-likelihood", "punctuation": True}
    for job, key, call, aim in (
        (f"Collocates of *{NODE}*", "collocates", partial(ls.collocations, corpus, node=NODE), 5),
        ("Keywords by log-likelihood", "keywords", partial(ls.keywords, target, reference), 5),
    ):
        (ours,) = race(partial(call, **older))
        for peer, times in peers.items():
            yield versus(job, ours, peer, times[key], aim)
    (ours,) = race(partial(ls.keywords, target, reference))
    peer = min(peers, key=lambda name: peers[name]["keywords"])
    yield versus("Keywords by our test", ours, f"{peer}, log-likelihood", peers[peer]["keywords"])

    ours, theirs = race(
        partial(ls.collocations, corpus, window=4, **older),
        lambda: nltk_scores(
            nltk.BigramCollocationFinder.from_words(words, 5), nltk.BigramAssocMeasures
        ),
    )
    yield versus("All pairs up to four apart", ours, "NLTK", theirs, 30)
    ours, theirs = race(
        partial(ls.collocations, corpus, n=3, **older),
        lambda: nltk_scores(
            nltk.TrigramCollocationFinder.from_words(words), nltk.TrigramAssocMeasures
        ),
    )
    yield versus("All trigrams", ours, "NLTK", theirs, 30)


def growth():
    corpora = [ls.from_texts(dictionary(times)) for times in (1, 10)]
    for query in (
        '[] [] "water"',
        '"the" []* "of"',
        '[]+ "the" []+',
        'a:[] "and" b:[] :: a.word=b.word',
    ):
        times = race(*(partial(ls.hits, corpus, query, cql=True) for corpus in corpora), runs=1)
        yield {"Query": f"`{query}`", "GCIDE": seconds(times[0]), "Ten times": seconds(times[1])}


TABLES = {"queries": beside_peers, "query growth": growth}
