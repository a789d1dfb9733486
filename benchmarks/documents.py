"""Authorship, classes of documents and topics: how right they are, and how fast."""

import os
import time
import warnings
import zipfile
from itertools import pairwise

import numpy as np
import polars as pl
from scipy.special import gammaln

import lexiscope as ls
from benchmarks.harness import LEXISCOPE, command, megabytes, race, scratch, seconds, versus
from benchmarks.inputs import DATA, NOVELS
from benchmarks.languages import declaration
from lexiscope.corpus.passages import passages
from lexiscope.documents.labels import families_of
from lexiscope.documents.styles import METHODS
from lexiscope.documents.topic_model import analysed
from lexiscope.learn.classifiers import grouped_folds, stratified_folds
from lexiscope.runtime.threads import thread_count

REVIEWS = DATA / "classification" / "movie_reviews.zip"
FEDERALIST = DATA / "federalist" / "papers.jsonl.gz"
ADDRESSES = DATA / "speeches" / "state_of_the_union.zip"
ADDRESS_NAMES = "{year}_{president+}_{party}"


def metrics(table):
    return dict(table.select("metric", "value").rows())


def authorship():
    papers = ls.read(FEDERALIST)
    novels = ls.read(NOVELS, name_pattern="{author}_{title}_{number}")
    addresses = ls.read(ADDRESSES, name_pattern=ADDRESS_NAMES)
    for method in METHODS:
        asked = {"label": "author", "method": method}
        disputed = ls.attribute(papers, unknown="disputed", **asked)["predicted"]
        known = ls.attribute(papers.where("author!=disputed"), **asked)
        books = ls.attribute(novels, **asked)
        speeches = ls.attribute(addresses, label="president", method=method)
        yield {
            "Method": method,
            "Disputed papers to Madison": f"{(disputed == 'madison').sum()} of {disputed.len()}",
            "Known papers": f"{(known['predicted'] == known['actual']).sum()} of {known.height}",
            "Novels": f"{(books['predicted'] == books['actual']).sum()} of {books.height - 1}",
            "*Moby Dick*": books.filter(actual="melville")["predicted"].item(),
            "Addresses": f"{(speeches['predicted'] == speeches['actual']).mean():.1%}",
        }


def strangers():
    for name, corpus, label in (
        ("Federalist papers", ls.read(FEDERALIST).where("author!=disputed"), "author"),
        ("Novels", ls.read(NOVELS, name_pattern="{author}_{title}_{number}"), "author"),
        ("Addresses", ls.read(ADDRESSES, name_pattern=ADDRESS_NAMES), "president"),
    ):
        found = metrics(ls.attribute(corpus, label=label, show="accuracy"))
        yield {
            "Texts": name,
            "`none`, the author being a candidate": f"{found['wrongly_none']:.0%}",
            "`none`, the author being left out": f"{found['strangers_none']:.0%}",
        }


def reviews():
    with zipfile.ZipFile(REVIEWS) as archive:
        names = [name for name in sorted(archive.namelist()) if name.endswith(".txt")]
        texts = [archive.read(name).decode() for name in names]
    return pl.DataFrame({"text": texts, "label": [name.split("/")[1] for name in names]})


def scikit_learn(train, test, n):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(ngram_range=(1, n), min_df=2, sublinear_tf=True)
    model = make_pipeline(words, LinearSVC()).fit(train["text"].to_list(), train["label"].to_list())
    return model.predict(test["text"].to_list())


def classes():
    def row(task, method, table):
        accuracy, items = table.filter(metric="accuracy").select("value", "items").row(0)
        return {"Task": task, "Method": method, "Accuracy": f"{accuracy:.2%}", "Of": f"{items:,}"}

    def scored(right):
        return pl.DataFrame({"metric": "accuracy", "value": right.mean(), "items": len(right)})

    table = reviews()
    corpus = ls.from_texts(table)
    for method in ("svm", "maximum-entropy", "naive-bayes"):
        yield row("Movie reviews", method, ls.classify(corpus, label="label", method=method))
    right = [
        scikit_learn(table[train], table[test], 2) == table["label"][test].to_numpy()
        for train, test in grouped_folds(table["label"], families_of(corpus, table["label"]), 5)
    ]
    yield row("Movie reviews", "scikit-learn, the same folds", scored(np.concatenate(right)))
    for task, shortest in ("UDHR paragraphs", 20), ("UDHR paragraphs and headings", 1):
        found = ls.classify(declaration(shortest), label="language", characters=True)
        yield row(task, "characters", found)
    for language, source, path in (
        ("English", "EWT", "ud/en_ewt-ud-dev.conllu.gz"),
        ("French", "Sequoia", "ud/fr_sequoia-ud-dev.conllu.gz"),
        ("German", "Tagesschau", "vrt/tagesschau-mini.vrt.gz"),
        ("Spanish", "CoNLL-2002", "ner/conll2002/esp.testa.gz"),
    ):
        corpus = ls.read(DATA / path)
        lines = passages(corpus, corpus.sentence_offsets[:-1], corpus.sentence_offsets[1:])
        lines = ls.from_texts(lines.filter(lines.str.len_chars() >= 50))
        right = ls.classify(lines, model="languages")["predicted"].eq_missing(language)
        yield row(f"{language} sentences of {source}", "`--model languages`", scored(right))


def classifying():
    table = reviews()
    train, test = (table[rows] for rows in stratified_folds(table["label"])[0])

    def ours(n):
        model = ls.documents.train_classifier(ls.from_texts(train), "label", n=n)
        return model.predict(ls.from_texts(test["text"]))

    for n, features in (2, "words and pairs, the default"), (1, "words"):
        own, theirs = race(lambda n=n: ours(n), lambda n=n: scikit_learn(train, test, n))
        yield versus(
            f"1,600 reviews to predictions for 400: {features}", own, "scikit-learn", theirs, 3
        )


def log_likelihood(words, documents, topics, n_topics, alpha, beta):
    """ln P(words, topics) per token, for the peer's sample, by the formula that ours uses."""
    total = 0.0
    for rows, columns, prior in (documents, topics, alpha), (topics, words, beta):
        counts = np.zeros((rows.max() + 1, max(columns.max() + 1, n_topics)))
        np.add.at(counts, (rows, columns), 1)
        whole = prior * counts.shape[1]
        total += (gammaln(counts + prior) - gammaln(prior)).sum()
        total -= (gammaln(counts.sum(axis=1) + whole) - gammaln(whole)).sum()
    return total / words.size


def topics():
    import tomotopy

    corpus, sweeps = ls.read(REVIEWS), 200
    priors = {"alpha": 0.1, "beta": 0.01, "fixed_priors": True, "passage_words": 0}
    bags = analysed(corpus, sweeps=1, **priors).bags
    documents = [list(map(str, bags.words[a:b].tolist())) for a, b in pairwise(bags.offsets)]
    most, chosen = thread_count(), os.environ.get("LEXISCOPE_THREADS")
    for n_topics in (20, 200):
        analysed(corpus, topics=n_topics, sweeps=1)
        for threads in sorted({1, most}):
            os.environ["LEXISCOPE_THREADS"] = str(threads)
            start = time.perf_counter()
            model = ls.documents.train_topics(corpus, topics=n_topics, sweeps=sweeps, **priors)
            ours = time.perf_counter() - start
            peer = tomotopy.LDAModel(k=n_topics, alpha=0.1, eta=0.01, seed=1)
            peer.optim_interval = 0
            for document in documents:
                peer.add_doc(document)
            start = time.perf_counter()
            with warnings.catch_warnings(action="ignore"):  # that its result depends on threads
                peer.train(sweeps, workers=threads)
            theirs = time.perf_counter() - start
            words, drawn = (
                np.concatenate([getattr(own, name) for own in peer.docs]).astype(np.int64)
                for name in ("words", "topics")
            )
            rows = np.repeat(np.arange(len(documents)), bags.lengths)
            job = f"{n_topics} topics, {threads} thread{'s' * (threads > 1)}"
            yield versus(job, ours, "tomotopy", theirs, 2) | {
                "Log-likelihood": f"{model.log_likelihood:.3f}",
                "Peer's": f"{log_likelihood(words, rows, drawn, n_topics, 0.1, 0.01):.3f}",
            }
    os.environ["LEXISCOPE_THREADS"] = chosen or ""


def commands():
    with scratch() as folder:
        tenfold = folder / "tenfold.lsx"
        ls.join([ls.read(ADDRESSES)] * 10).save(tenfold)
        for job, arguments in {
            "`attribute`: the Federalist papers": (
                *("attribute", FEDERALIST, "--label", "author", "--unknown", "disputed"),
            ),
            "`attribute`: 13 novels, each left out": (
                *("attribute", NOVELS, "--name-pattern", "{author}_{t}_{n}", "--label", "author"),
            ),
            "`classify`: 2,000 reviews, 5 folds": ("classify", REVIEWS, "--label", "folder"),
            "`topics`: the addresses, 1.8M words": ("topics", ADDRESSES),
            "`topics --sweeps 50`: ten times as many": ("topics", tenfold, "--sweeps", 50),
        }.items():
            usage = command(LEXISCOPE, *arguments, runs=2)
            yield {
                "Job": job,
                "Time": seconds(usage.seconds),
                "Memory": megabytes(usage.peak_bytes),
            }


TABLES = {
    "documents-authorship": authorship,
    "documents-strangers": strangers,
    "documents-classes": classes,
    "documents-classifying": classifying,
    "documents-topics": topics,
    "documents-commands": commands,
}
