"""Pipelines and dependency parsers: their scores, and their speed beside spaCy's."""

import time

import spacy

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import LEXISCOPE, command, megabytes, race, scratch, seconds, versus
from benchmarks.tagging import sentences, treebank, unseen

METRICS = {
    **{"words": "Words", "sentences": "Sentences", "upos": "UPOS", "xpos": "XPOS"},
    **{"feats": "Features", "lemmas": "Lemmas", "uas": "UAS", "las": "LAS"},
}


def scores(model, dev, metrics=METRICS, **options):
    found = dict(ls.evaluate(model, dev, **options).select("metric", "value").rows())
    return {METRICS[name]: f"{100 * found[name]:.1f}" if name in found else "" for name in metrics}


def pipelines():
    (_, english), (train, french) = treebank("en_ewt"), treebank("fr_sequoia")
    for name, model, dev in (
        ("English EWT, as shipped", "english", english),
        ("French Sequoia", ls.annotation.train_pipeline(train), french),
    ):
        for raw in (False, True):
            start = "Raw text" if raw else "Gold tokens"
            yield {"Treebank": name, "From": start, **scores(model, dev, raw=raw)}


def parsers():
    train, dev = treebank("en_ewt")
    for options in ({}, {"beam": 1}, {"untyped": True}, {"method": "mst"}, {"method": "cascade"}):
        start = time.perf_counter()
        model = ls.annotation.train_parser(train, **options)
        training, (parsing,) = time.perf_counter() - start, race(lambda m=model: m.tag(unseen(dev)))
        name = " ".join(f"--{key} {value}" for key, value in options.items()).replace(" True", "")
        yield {
            "Options": f"`{name}`" if name else "The default",
            **scores(model, dev, ["uas", "las"]),
            **({"LAS": ""} if "untyped" in options else {}),
            "Training": seconds(training),
            "Tokens a second": f"{round(dev.n_tokens / parsing, -3):,.0f}",
        }


def speed():
    peer = spacy.load(inputs.spacy_model(), exclude=["ner", "lemmatizer"])
    layers, (_, dev) = ["upos", "xpos", "head", "deprel"], treebank("en_ewt")
    words = sentences(dev, "word")
    paragraphs = ls.read(inputs.NOVEL).text().split("\r\n\r\n")
    for job, ours, theirs in (
        (
            "EWT dev, from its tokens",
            lambda: ls.annotate(unseen(dev), layers=layers),
            lambda: list(peer.pipe(spacy.tokens.Doc(peer.vocab, own) for own in words)),
        ),
        (
            "A novel, from its paragraphs",
            lambda: ls.annotate(ls.from_texts(paragraphs), layers=layers),
            lambda: list(peer.pipe(paragraphs)),
        ),
    ):
        times = race(ours, theirs)
        yield versus(job, times[0], "spaCy, `en_core_web_sm`", times[1], 5)


def commands():
    with scratch() as folder:
        stored, tenfold = folder / "novels.lsx", folder / "tenfold.lsx"
        ls.join([ls.read(inputs.NOVELS)] * 10).save(tenfold)
        for job, *arguments in (
            ("`annotate`, one novel", "annotate", inputs.NOVEL, "-o", folder / "a.conllu"),
            ("`annotate`, 13 novels", "annotate", inputs.NOVELS, "-o", stored),
            ("`annotate`, those ten times over", "annotate", tenfold, "-o", folder / "b.lsx"),
            ("`kwic {go}`, one plain novel", "kwic", inputs.NOVEL, "{go}"),
            ("`kwic {go}`, 13 plain novels", "kwic", inputs.NOVELS, "{go}"),
            ("`kwic {go}`, those ten times over", "kwic", tenfold, "{go}"),
            ("`kwic {go}`, the novels annotated and stored", "kwic", stored, "{go}"),
            ("`spans`, 13 plain novels", "spans", inputs.NOVELS),
            ("`sketch door`, 13 plain novels", "sketch", inputs.NOVELS, "door"),
            ("`sketch door`, the novels annotated and stored", "sketch", stored, "door"),
            ("`sketch door`, those ten times over", "sketch", folder / "b.lsx", "door"),
        ):
            usage = command(LEXISCOPE, *arguments, runs=1 if tenfold in arguments else 3)
            yield {
                "Command": job,
                "Time": seconds(usage.seconds),
                "Peak memory": megabytes(usage.peak_bytes),
            }


TABLES = {
    "annotation pipelines": pipelines,
    "annotation parsers": parsers,
    "annotation speed": speed,
    "annotation commands": commands,
}
