"""Taggers beside their peers, trained on UD English EWT."""

import gzip
import re
from collections import Counter
from dataclasses import replace
from itertools import chain, pairwise

import nltk
import numpy as np
import polars as pl
import pycrfsuite
from rustling.hmm import HiddenMarkovModel
from rustling.perceptron_pos_tagger import AveragedPerceptron

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import race, scratch, versus
from lexiscope.corpus.layer import Layer


def treebank(name):
    return [
        ls.read(inputs.DATA / "ud" / f"{name}-ud-{part}.conllu.gz") for part in ("train", "dev")
    ]


def sentences(corpus, layer):
    values = corpus.layer(layer).values().to_list()
    return [values[start:stop] for start, stop in pairwise(corpus.sentence_offsets)]


def unseen(corpus):
    """The same words, without what an earlier call worked out about them."""
    words = corpus.layers["word"]
    return replace(corpus, layers={**corpus.layers, "word": Layer(words.ids, words.vocabulary)})


def crf_features(words):
    lower = ["", "", *map(str.lower, words), "", ""]
    return [
        [
            *(f"w{d}={lower[k + 2 + d]}" for d in range(-2, 3)),
            *(f"s{n}={word[-n:]}" for n in range(1, 5)),
            *(f"p{n}={word[:n]}" for n in range(1, 4)),
            f"case={word.istitle()}{word.isupper()}{word.isdigit()}",
        ]
        for k, word in enumerate(words)
    ]


def speed():
    train, dev = treebank("en_ewt")
    words, tags, new = sentences(train, "word"), sentences(train, "upos"), sentences(dev, "word")
    gold = np.array(list(chain(*sentences(dev, "upos"))))

    def named(peer, predicted):
        return f"{peer}, {np.mean(np.array(list(chain(*predicted))) == gold):.1%} right"

    with scratch() as folder:

        def train_crf():
            trainer = pycrfsuite.Trainer(verbose=False)
            for sentence, labels in zip(words, tags, strict=True):
                trainer.append(crf_features(sentence), labels)
            trainer.set_params({"c1": 0.1, "c2": 0.01, "max_iterations": 100})
            trainer.train(str(folder / "crf"))

        ours, theirs = race(lambda: ls.tagging.train(unseen(train)), train_crf)
        yield versus("Training the default", ours, "python-crfsuite, 100 iterations", theirs, 5)
        crf, model, rust = pycrfsuite.Tagger(), ls.tagging.train(train), AveragedPerceptron()
        crf.open(str(folder / "crf"))
        rust.fit(words, tags)
        for peer, call, aim in (
            ("python-crfsuite", lambda: [crf.tag(crf_features(sentence)) for sentence in new], 10),
            ("rustling's perceptron", lambda: rust.predict(new), 2),
        ):
            ours, theirs = race(lambda: model.tag(unseen(dev)), call)
            yield versus("Tagging with it", ours, named(peer, call()), theirs, aim)

    model, rust = ls.tagging.train(train, method="hmm"), HiddenMarkovModel(n_states=17)
    rust.fit(words, tags)
    ours, theirs = race(lambda: model.tag(unseen(dev)), lambda: rust.predict(new))
    names = sorted(set(chain(*tags)))
    predicted = [[names[state] for state in sentence] for sentence in rust.predict(new)]
    yield versus("Tagging with the HMM", ours, named("rustling's HMM", predicted), theirs, 1)

    novels = ls.read(inputs.NOVELS)
    many = sentences(novels, "word")
    ours, theirs = race(lambda: model.tag(unseen(novels)), lambda: rust.predict(many))
    yield versus("The same, 13 novels", ours, "rustling's HMM", theirs, 1)

    pairs = [list(zip(*sentence, strict=True)) for sentence in zip(words, tags, strict=True)]

    def train_brill():
        first = nltk.UnigramTagger(pairs, backoff=nltk.DefaultTagger("NOUN"))
        nltk.BrillTaggerTrainer(first, nltk.tag.brill.brill24()).train(pairs, max_rules=200)

    ours, theirs = race(
        lambda: ls.tagging.train(unseen(train), method="brill", max_rules=200), train_brill
    )
    yield versus("Learning 200 Brill rules, 24 templates", ours, "NLTK", theirs, 20)


def brown():
    """Brown without every tenth sentence, and those; its tags without -tl, -hl, -nc and fw-."""
    corpus = ls.read(inputs.DATA / "brown.zip")
    tags = corpus.layers["xpos"].values().str.replace_all("^fw-|-(tl|hl|nc)", "")
    tokens = pl.select(corpus.layers["word"].values() + "/" + tags).to_series().to_list()
    lines = [" ".join(tokens[start:stop]) for start, stop in pairwise(corpus.sentence_offsets)]
    parts = (
        ("\n".join(x for k, x in enumerate(lines) if (k % 10 == 9) == held)) for held in (0, 1)
    )
    return [ls.from_texts([part], input_format="tagged") for part in parts]


def accuracy():
    english, french = treebank("en_ewt"), treebank("fr_sequoia")
    tasks = {
        "EWT, UPOS": (*english, "upos"),
        "EWT, XPOS": (*english, "xpos"),
        "French Sequoia, UPOS": (*french, "upos"),
        "Brown": (*brown(), "xpos"),
    }
    for method in ("perceptron", "maxent", "hmm", "brill", "bigram,lookup,affix"):
        row = {"Method": f"`{method}`"}
        for name, (train, dev, layer) in tasks.items():
            model = ls.tagging.train(train, method=method, layer=layer)
            row[name] = f"{model.evaluate(dev)['value'][0]:.1%}"
        yield row


def spans():
    text = gzip.decompress((inputs.DATA / "conll2000" / "train.txt.gz").read_bytes()).decode()

    def part(held):
        kept = (x for k, x in enumerate(text.split("\n\n")) if (k % 10 == 9) == held)
        return inputs.cached(f"conll2000-{held}.iob", lambda: "\n\n".join(kept))

    spanish = [inputs.DATA / "ner" / "conll2002" / f"esp.{name}.gz" for name in ("train", "testa")]
    for task, train, paths in (
        ("Chunks: every tenth sentence of CoNLL-2000", ls.tagging.train_chunker, map(part, (0, 1))),
        ("Entities: CoNLL-2002 Spanish, testa", ls.tagging.train_entities, spanish),
    ):
        learned, dev = map(ls.read, paths)
        scores = train(learned).evaluate(dev).head(3).select("metric", "value").rows()
        yield {"Task": task, **{name.capitalize(): f"{value:.1%}" for name, value in scores}}


def baum_welch():
    train, dev = treebank("en_ewt")
    table = pl.DataFrame({name: dev.layers[name].values() for name in ("word", "upos")})
    dictionary = ls.join([train, dev])
    known = pl.DataFrame({name: dictionary.layers[name].values() for name in ("word", "upos")})
    choices = table.join(known.group_by("word").agg(n=pl.col("upos").n_unique()), on="word")
    model = ls.tagging.train(dictionary, method="baum-welch", dictionary=dictionary)
    yield {
        "Baum-Welch": f"{model.evaluate(dev)['value'][0]:.1%}",
        "A random one of each word's tags": f"{(1 / choices['n']).mean():.1%}",
    }


def entity_rules():
    gold = ls.read(inputs.DATA / "ner" / "uner" / "en_ewt-ud-dev.iob2.gz")
    wanted, found = ls.tagging.spans(gold), ls.tagging.spans(ls.annotate(gold, layers="entity"))
    found = found.filter(pl.col("label").is_in(["PER", "ORG", "LOC", "NAME"]))
    both = found.join(wanted, on=["document", "position", "tokens"])
    typed = both.filter(pl.col("label") != "NAME")
    yield {
        "Precision": f"{both.height / found.height:.0%}",
        "Recall": f"{both.height / wanted.height:.0%}",
        "Right names that get a kind": f"{typed.height / both.height:.0%}",
        "Of those, the right kind": f"{(typed['label'] == typed['label_right']).mean():.0%}",
    }


def relations():
    """NLTK's reader takes each text and headline as one sentence, so we are given them so."""
    nltk.data.path.append(str(inputs.CACHE))
    reader = nltk.corpus.reader.IEERCorpusReader(str(inputs.CACHE / "ieer"), r"[A-Z]{3}_\d+")
    documents, pattern = reader.parsed_docs(), r".*\bin\b(?!\b.+ing\b)"
    theirs = Counter(
        (found["subjtext"], found["filler"], found["objtext"])
        for document in documents
        for found in nltk.sem.extract_rels("ORG", "LOC", document, "ieer", re.compile(pattern))
    )

    def lines(part):
        if isinstance(part, str):
            return f"{part}\tO\n"
        return "".join(
            f"{word}\t{'BI'[k > 0]}-{part.label()}\n" for k, word in enumerate(part.leaves())
        )

    with scratch() as folder:
        trees = [tree for document in documents for tree in (document.text, document.headline)]
        (folder / "ieer.iob").write_text("\n".join("".join(map(lines, tree)) for tree in trees))
        corpus = ls.read(folder / "ieer.iob", columns="word,entity")
    table = ls.tagging.relations(corpus, pattern, subject="ORGANIZATION", object="LOCATION")
    ours = Counter(table.select("subject", "relation", "object").rows())
    counts = {"NLTK finds": theirs, "We find": ours, "In common": ours & theirs}
    yield {name: str(found.total()) for name, found in counts.items()}


TABLES = {
    "tagging baum-welch": baum_welch,
    "tagging entity rules": entity_rules,
    "tagging relations": relations,
    "tagging spans": spans,
    "tagging speed": speed,
    "tagging accuracy": accuracy,
}
