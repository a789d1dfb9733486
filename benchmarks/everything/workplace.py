"""A folder of inputs for the jobs, in each of three sizes."""

import gzip
import shutil
import string
from pathlib import Path

import numpy as np
import polars as pl

import lexiscope as ls
from benchmarks import inputs

SIZES = {"tiny": 0.003, "usual": 0.1, "tenfold": 1}
"""The share that each takes of a whole input."""


def workplace(size: str) -> Path:
    folder = inputs.CACHE / "workplaces" / size
    if not (folder / "done").exists():
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(inputs.manuals(size), folder / "texts")
        for write in (_texts, _tables, _public_sets):
            write(folder, SIZES[size])
        (folder / "done").touch()
    return folder


def _texts(folder: Path, share: float) -> None:
    corpus = ls.read(folder / "texts")
    texts = corpus.texts()
    (folder / "all.txt").write_text(whole := "\n\n".join(texts), "utf-8")
    sample = "\n\n".join(texts.shuffle(0))[: max(len(whole) // 20, 8000)]
    (folder / "sample.txt").write_text(sample, "utf-8")
    key = str.maketrans(string.ascii_lowercase, "qwertyuiopasdfghjklzxcvbnm")
    (folder / "secret.txt").write_text(sample[: len(sample) // 20].lower().translate(key), "utf-8")
    abstracts = pl.DataFrame({"text": texts, "abstract": texts.str.slice(0, 400)})
    abstracts.write_csv(folder / "abstracts.csv")
    lines = ls.concordance(corpus, "driver")
    lines = lines.with_columns(
        sense=pl.col("document").str.contains("^(admin|other)").cast(pl.String)
    )
    lines.write_csv(folder / "examples.csv")

    annotated = ls.annotate(ls.from_texts([sample]))
    ls.convert(annotated, folder / "treebank.conllu")
    ls.convert(ls.tagging.chunk(annotated, "NP: {<DT>?<JJ>*<NN.*>+}"), folder / "chunks.iob")
    named = ls.tagging.with_spans(annotated, ls.tagging.spans(annotated), layer="entity")
    ls.convert(named, folder / "entities.iob")
    for method in ("brill", "hmm"):
        ls.tagging.train(annotated, method=method).save(folder / f"{method}.tagger")


def _tables(folder: Path, share: float) -> None:
    random, rows = np.random.default_rng(0), int(20_000 * share)
    names = [f"item{k}" for k in range(rows // 10)]
    truth, before = random.integers(4, size=rows), random.gamma(5, 2, rows)

    def rater():
        return np.array(list("abcd"))[np.where(random.random(rows) < 0.8, truth, truth[::-1])]

    def counts():
        return random.poisson(30, len(names))

    tables = {
        "scores": {"score": before},
        "groups": {"before": before, "after": before / 2 + random.gamma(5, 1, rows)},
        "p": {"p_value": random.random(rows) ** 2},
        "ratings": {name: rater() for name in ("first", "second", "third")},
        "counts": {"term": names, "speech": counts(), "writing": counts()},
        "frequencies": {"term": names, "count": counts()},
        "square": {"term": ["yes", "no"], "speech": [rows, rows + 9], "writing": [rows + 5, rows]},
        "hypotheses": {"name": names, "prior": 1 / len(names), "data": random.random(len(names))},
    }
    for name, columns in tables.items():
        pl.DataFrame(columns).write_csv(folder / f"{name}.csv")


def _public_sets(folder: Path, share: float) -> None:
    def write(name, lines):
        lines = list(lines)
        kept = lines[: max(int(len(lines) * share), 20)]
        (folder / name).write_text("".join(f"{line}\n" for line in kept), "utf-8")

    def unzipped(path):
        return gzip.decompress((inputs.DATA / path).read_bytes()).decode("latin-1").splitlines()

    penn = ls.read(inputs.DATA / "ptb_sample.zip", input_format="trees")
    trees = list(ls.parsing.trees(penn))
    write("trees.mrg", trees)
    words = ([word for word in tree.words() if "*" not in word and word != "0"] for tree in trees)
    write("sentences.txt", [" ".join(own) for own in words if len(own) <= 25][::10])
    write("attachments.txt", unzipped("ppattach/training.gz"))
    write("questions.txt", (inputs.DATA / "qa/trec_qc/train.txt").read_text("latin-1").splitlines())
    lines = unzipped("word_alignment/comtrans/alignment-en-fr.txt.gz")
    english, french = lines[0::3], lines[1::3]
    write("pairs.txt", (f"{a} ||| {b}" for a, b in zip(english, french, strict=True)))
    write("source.txt", english)
    write("target.txt", french)
    write("new.txt", english[:-3000:-1])
    write("new-translated.txt", french[:-3000:-1])
