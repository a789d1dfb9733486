"""Chart parsers beside NLTK's, and the scores of the treebank grammar and of attachment."""

import re
import zipfile

import nltk
import numpy as np

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import race, versus
from lexiscope.corpus.views import view


def large_grammar(name):
    with zipfile.ZipFile(inputs.DATA / "grammars" / "large_grammars.zip") as archive:
        files = {
            path.split("/")[-1]: archive.read(path).decode("latin-1") for path in archive.namelist()
        }
    text = files.get(f"{name}.cfg") or files[f"{name}.fcfg"]
    cases = re.findall(r"(?m)^(\d+) ?: (.*)", files[f"{name}_sentences.txt"])
    return text, [(int(count), sentence.split()) for count, sentence in cases]


def penn():
    corpus = ls.read(inputs.DATA / "ptb_sample.zip")
    held = np.arange(corpus.n_sentences) % 10 == 9
    return [view(corpus, np.arange(corpus.n_documents), part) for part in (~held, held)]


def speed():
    for name, title, aim in (("atis", "ATIS", 50), ("commandtalk", "CommandTalk", None)):
        text, cases = large_grammar(name)
        ours = ls.parsing.grammar(text)
        peer = nltk.LeftCornerChartParser(nltk.CFG.fromstring(text), max_time=None)
        known = [words for _, words in cases if not ours.unknown_words(words)]
        *times, theirs = race(
            *(
                lambda m=m, g=ours, k=known: [g.parse(words, method=m).count() for words in k]
                for m in ("earley", "cky")
            ),
            lambda p=peer, k=known: [p.chart_parse(words) for words in k],
        )
        for method, time in zip(("Earley", "CKY"), times, strict=True):
            yield versus(
                f"{title}, {len(known)} sentences, {method}", time, "NLTK, left corner", theirs, aim
            )

    text, cases = large_grammar("alvey")
    some, ours = [words for _, words in cases[:20]], ls.parsing.grammar(text)
    peer = nltk.FeatureChartParser(nltk.grammar.FeatureGrammar.fromstring(text), max_time=None)
    times = race(
        lambda: [ours.parse(words).count() for words in some],
        lambda: [peer.chart_parse(words) for words in some],
        runs=1,
        budget=1e-9,
    )
    yield versus("Alvey, with features, its first 20", times[0], "NLTK", times[1])


def accuracy():
    train, held = penn()
    for options in ({}, {"parents": 0}):
        scores = dict(
            ls.evaluate(ls.parsing.train_grammar(train, **options), held)
            .select("metric", "value")
            .rows()
        )
        name = "Treebank grammar" + ", `--parents 0`" * bool(options)
        yield {"Task": f"{name}: F1 up to 40 words", "Score": f"{scores['f1_40']:.1%}"}
    files = [inputs.DATA / "ppattach" / name for name in ("training.gz", "devset.gz")]
    for method in ("backed-off", "association"):
        value = ls.parsing.attach(*files, method=method, score=True)["value"][0]
        yield {"Task": f"Attachment, `{method}`", "Score": f"{value:.1%}"}
    text, cases = large_grammar("alvey")
    grammar = ls.parsing.grammar(text)
    right = sum(grammar.parse(words).count() == count for count, words in cases)
    yield {
        "Task": "Alvey: counts that are those of its test file",
        "Score": f"{right} of {len(cases)}",
    }


TABLES = {"grammars speed": speed, "grammars accuracy": accuracy}
