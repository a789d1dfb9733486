"""Times one peer, in its own environment, since each pins an older Polars than ours.

Run as `python -m benchmarks.corpus_peers PEER FOLDER QUERY NODE JOB,JOB`; prints their seconds.
"""

import json
import sys
import time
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
        "concordance": lambda: plc.concordance(plc.search(tokens, node), window=5, as_str=True),
        "bigrams": lambda: plc.frequency_list(tokens, plc.ngrams(2, "token").alias("bigram")),
    }, {}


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

    start, whole = time.perf_counter(), Conc(built("whole", "*.txt"))
    building = time.perf_counter() - start
    target = Conc(built("target", "target*"))
    target.set_reference_corpus(built("reference", "reference*"))
    return {
        "collocates": lambda: whole.collocates(node, context_length=5).to_frame(),
        "keywords": lambda: target.keywords().to_frame(),
        "concordance": lambda: whole.concordance(node, use_cache=False).to_frame(),
        "bigrams": lambda: whole.ngram_frequencies(2).to_frame(),
    }, {"building": building}


if __name__ == "__main__":
    peer, folder, query, node, wanted = sys.argv[1:]
    jobs, times = {"polars-corpus": polars_corpus, "conc": conc}[peer](Path(folder), query, node)
    jobs = {name: job for name, job in jobs.items() if name in wanted.split(",")}
    print(json.dumps(times | dict(zip(jobs, race(*jobs.values()), strict=True))))
