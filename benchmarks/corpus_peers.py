"""Times one peer, in its own environment, since each pins an older Polars than ours.

Run as `python -m benchmarks.corpus_peers PEER FOLDER QUERY NODE`; prints seconds by job, as JSON.
"""

import json
import sys
from pathlib import Path

from benchmarks.harness import race


def polars_corpus(folder, query, node):
    import polars as pl
    import polars_corpus as plc

    tokens = pl.read_parquet(folder / "tokens.parquet")
    sides = [tokens.filter(pl.col("side") == side) for side in ("target", "reference")]
    return {
        "query": lambda: plc.search_cqp(tokens, query),
        "collocates": lambda: plc.collocations(plc.search(tokens, node), "token", "ll", window=5),
        "keywords": lambda: plc.keywords(*sides, "token", "ll"),
    }


def conc(folder, query, node):
    import spacy
    from conc.conc import Conc
    from conc.corpus import Corpus

    # It uses only spaCy's tokenizer, but switches these off by name, so they must be there.
    model = spacy.blank("en")
    for name in ("parser", "ner", "lemmatizer", "tagger", "senter", "tok2vec", "attribute_ruler"):
        model.add_pipe("sentencizer", name=name)
    model.to_disk(folder / "model")

    def built(name, mask):
        return Corpus(name).build_from_files(
            str(folder / "texts"), f"{folder}/", file_mask=mask, model=str(folder / "model")
        )

    whole, target = Conc(built("whole", "*.txt")), Conc(built("target", "target*"))
    target.set_reference_corpus(built("reference", "reference*"))
    return {
        "collocates": lambda: whole.collocates(node, context_length=5).to_frame(),
        "keywords": lambda: target.keywords().to_frame(),
    }


if __name__ == "__main__":
    peer, folder, query, node = sys.argv[1:]
    jobs = {"polars-corpus": polars_corpus, "conc": conc}[peer](Path(folder), query, node)
    print(json.dumps(dict(zip(jobs, race(*jobs.values()), strict=True))))
