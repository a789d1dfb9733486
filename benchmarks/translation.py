"""Alignment of sentences and words, and translation, beside NLTK and eflomal."""

import re
import time
from functools import cache

import eflomal
import polars as pl
from nltk.translate import AlignedSent, IBMModel1, gale_church

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import LEXISCOPE, command, megabytes, race, scratch, seconds, versus
from lexiscope.translation.scoring import bead_lines
from lexiscope.translation.words.methods import METHODS

T = ls.translation
HANSARDS = inputs.DATA / "word_alignment" / "wpt03"
TEXT_BERG = inputs.DATA / "sentence_alignment" / "textberg"
TUNED_ON = 37
"""The first Hansards pairs."""


@cache
def europarl():
    return T.read_pairs(inputs.DATA / "word_alignment" / "comtrans" / "alignment-en-fr.txt.gz")


def lines(path):
    return path.read_text("utf-8").splitlines()


def timed(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def nltk_beads(source, target):
    """NLTK gives links between sentences, which are gathered into beads again."""
    beads = []
    for i, j in gale_church.align_blocks(*([len(s) for s in own] for own in (source, target))):
        if not beads or not (i in beads[-1][0] or j in beads[-1][1]):
            beads.append((set(), set()))
        beads[-1][0].add(i), beads[-1][1].add(j)
    rows = [(min(a), max(a) + 1, min(b), max(b) + 1) for a, b in beads]
    names = ["source_start", "source_stop", "target_start", "target_stop"]
    return pl.DataFrame(rows, schema=names, orient="row")


def sentences():
    documents = [
        [lines(TEXT_BERG / f"test{k}.{end}") for end in ("de", "fr", "defr")] for k in range(7)
    ]

    def pooled(beads):
        """The documents' beads as those of one, by numbering each from its own thousand."""
        return [
            re.sub(r"\d+", lambda n, k=k: str(int(n[0]) + 1000 * k), line)
            for k, own in enumerate(beads)
            for line in own
        ]

    gold = pooled(own[2] for own in documents)
    for name, align in {
        "`align sentences`": T.align_sentences,
        "`--min-probability 0.9`": lambda *texts: T.align_sentences(*texts, min_probability=0.9),
        "`--method length`": lambda *texts: T.align_sentences(*texts, method="length"),
        "NLTK's Gale-Church": nltk_beads,
    }.items():
        align(*documents[4][:2])
        found, taken = timed(lambda align=align: [align(*own[:2]) for own in documents])
        scores = dict(T.score_beads(pooled(map(bead_lines, found)), gold).rows())
        shown = ("Strict precision", "Strict recall", "Strict F1", "Lax F1")
        named = {key: f"{scores[key.lower().replace(' ', '_')]:.3f}" for key in shown}
        yield {"Method": name, **named, "Time": seconds(taken)}


def words():
    test, gold = T.read_pairs(HANSARDS / "enfr.src-tgt"), lines(HANSARDS / "enfr.gold")
    pairs = pl.concat([test, europarl()[:10_000]])

    def row(name, links, taken):
        whole, rest = (
            dict(T.score_links(links[k : len(gold)], gold[k:], gold_from=1).rows())
            for k in (0, TUNED_ON)
        )
        return {
            "Method": name,
            "AER, all 447": f"{whole['aer']:.3f}",
            "AER, last 410": f"{rest['aer']:.3f}",
            **{name.capitalize(): f"{whole[name]:.3f}" for name in ("precision", "recall")},
            "Time": seconds(taken),
        }

    T.align_words(test)
    settings = [{"method": method} for method in METHODS]
    settings[1:1] = [
        {"symmetrize": way} for way in ("intersection", "grow-diag-final-and", "union")
    ]
    for options in settings:
        table, taken = timed(lambda options=options: T.align_words(pairs, **options))
        ((option, value),) = options.items()
        name = "`align words`" if value == "fertility" else f"`--{option} {value}`"
        yield row(name, table["links"].to_list(), taken)
    with scratch() as folder:
        files = [str(folder / name) for name in ("forward", "reverse")]
        _, taken = timed(lambda: eflomal.Aligner().align(*(own.to_list() for own in pairs), *files))
        both = zip(lines(folder / "forward"), lines(folder / "reverse"), strict=True)
        yield row(
            "eflomal, intersected", [" ".join({*a.split()} & {*b.split()}) for a, b in both], taken
        )


def model_1():
    pairs = pl.concat([T.read_pairs(HANSARDS / "enfr.src-tgt"), europarl()[:10_000]])
    text = [AlignedSent(target.split(" "), source.split(" ")) for source, target in pairs.rows()]
    theirs, taken = timed(lambda: IBMModel1(text, 5).translation_table)
    options = {"method": "ibm1", "symmetrize": "forward", "case_sensitive": True}
    (ours,) = race(lambda: T.align_words(pairs, **options), runs=2)
    table = T.train_aligner(pairs, **options).probabilities(min_probability=0)
    gap = max(abs(p - theirs[f][e or None]) for e, f, p, _ in table.iter_rows())
    row = versus("Model 1: five rounds, and the links", ours, "NLTK", taken, 50)
    yield {**row, "Largest difference in a probability": f"{gap:.0e}"}


def translating():
    train, test = europarl()[:-500], europarl()[-500:]

    def row(name, translations, training, taken):
        bleu, chrf = T.score_translations(translations, test["target"])["value"]
        times = {"Training": seconds(training), "Sentences a second": f"{test.height / taken:,.0f}"}
        return {"Method": name, "BLEU": f"{bleu:.1f}", "chrF": f"{chrf:.1f}", **times}

    ls.translate(T.train_translator(train[:600]), "Thank you")
    model, training = timed(lambda: T.train_translator(train))
    for name, options in {
        "`translate`": {},
        "`--beam 20`": {"beam": 20},
        "`--distortion-limit 0`": {"distortion_limit": 0},
    }.items():
        table, taken = timed(lambda options=options: ls.translate(model, test["source"], **options))
        yield row(name, table, training, taken)
    model, training = timed(lambda: T.train_translator(train, no_tuning=True))
    table, taken = timed(lambda: ls.translate(model, test["source"]))
    yield row("Trained with `--no-tuning`", table, training, taken)
    options = {"method": "ibm1", "symmetrize": "forward", "case_sensitive": True}
    table, training = timed(lambda: T.train_aligner(train, **options).probabilities())
    best = dict(table.unique("word", keep="first").select("word", "translation").rows())
    texts, taken = timed(
        lambda: [" ".join(best.get(w, w) for w in s.split()) for s in test["source"]]
    )
    yield row("Each word's likeliest by Model 1", texts, training, taken)


def commands():
    with scratch() as folder:
        files = {}
        for size in (10_000, 100_000):
            pairs = pl.concat([europarl()] * 3)[:size]
            files[size] = [folder / f"{size}.{end}" for end in ("txt", "en", "fr")]
            T.write_pairs(pairs, files[size][0])
            T.write_pairs(pairs, files[size][1], target_output=files[size][2])
        (small, *sides), (large, *large_sides) = files.values()
        out, model = ("-o", folder / "out"), folder / "model"
        for job, arguments in {
            "`align sentences`, 10,000 a side": ("sentences", *sides, *out),
            "`align sentences`, 100,000 a side": ("sentences", *large_sides, *out),
            "`align words`, 10,000 pairs": ("words", small, "--save", model, *out),
            "`align words`, 100,000 pairs": ("words", large, *out),
            "`align concordance`, 10,000 pairs": ("concordance", small, "issue"),
            "`align concordance --model`, 100,000 pairs": (
                "concordance",
                large,
                "issue",
                "--model",
                model,
            ),
            "`align dictionary`, 10,000 pairs": ("dictionary", small),
            "`align phrases`, 10,000 pairs": ("phrases", small, *out),
        }.items():
            usage = command(LEXISCOPE, "align", *arguments, runs=1)
            yield {
                "Command": job,
                "Time": seconds(usage.seconds),
                "Peak memory": megabytes(usage.peak_bytes),
            }


TABLES = {
    "translation sentences": sentences,
    "translation words": words,
    "translation model 1": model_1,
    "translation bleu": translating,
    "translation commands": commands,
}
