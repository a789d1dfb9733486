"""Reading annotated text and tables."""

import gzip
import zipfile

import conllu
import nltk
import polars as pl
from nltk.corpus.reader import BracketParseCorpusReader, TaggedCorpusReader

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import race, scratch, versus


def formats():
    with scratch() as folder:
        nltk.data.path.append(str(folder))
        treebank = folder / "train.conllu"
        treebank.write_bytes(
            gzip.decompress((inputs.DATA / "ud/en_ewt-ud-train.conllu.gz").read_bytes())
        )
        ours, theirs = race(
            lambda: ls.read(treebank), lambda: conllu.parse(treebank.read_text("utf-8"))
        )
        yield versus("CoNLL-U, EWT's training set", ours, "`conllu`", theirs, 20)

        for name in ("brown.zip", "ptb_sample.zip"):
            zipfile.ZipFile(inputs.DATA / name).extractall(folder)
        brown, penn = str(folder / "brown"), str(folder / "treebank/combined")
        ours, theirs = race(
            lambda: ls.read(brown),
            lambda: list(TaggedCorpusReader(brown, r"c[a-r]\d\d").tagged_sents()),
        )
        yield versus("Brown, 500 tagged files", ours, "NLTK", theirs, 10)
        ours, theirs = race(
            lambda: ls.read(penn),
            lambda: list(BracketParseCorpusReader(penn, r".*mrg").parsed_sents()),
        )
        yield versus("The Penn Treebank sample", ours, "NLTK", theirs)

        text = inputs.gcide().read_text("utf-8")
        texts = [text[start : start + 16_000] for start in range(0, len(text), 16_000)]
        table = pl.DataFrame({"id": range(len(texts)), "text": texts})
        paths = [folder / f"gcide.{ending}" for ending in ("jsonl", "parquet", "csv")]
        for path, write in zip(
            paths, (table.write_ndjson, table.write_parquet, table.write_csv), strict=True
        ):
            write(path)
        plain, *times = race(
            *(lambda path=path: ls.read(path) for path in (inputs.gcide(), *paths))
        )
        for name, time, aim in zip(
            ("JSON Lines", "Parquet", "CSV"), times, (0.67, 0.67, None), strict=True
        ):
            yield versus(f"GCIDE as {name}", time, "Our own plain text", plain, aim)


TABLES = {"formats": formats}
