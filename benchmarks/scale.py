"""Up to a billion tokens: time and memory, the peers at 100 million, and a Dask worker's rates."""

import json
import subprocess
import time
from functools import partial

import polars as pl

import lexiscope as ls
from benchmarks import inputs, synthetic
from benchmarks.harness import (
    LEXISCOPE,
    command,
    megabytes,
    race,
    scratch,
    seconds,
    size_of,
    versus,
    watched,
)

MILLION = 10**6
NODE, RARE_HITS = "water", 20
TOKENS = "--input-format", "tokens"


def _rare_word(corpus):
    words = corpus.layers["word"]
    counts, is_plain = words.type_counts(), words.vocabulary.str.contains("^[a-z]+$")
    return words.vocabulary.filter(pl.Series(counts == RARE_HITS) & is_plain)[0]


def _usage(*line):
    usage = watched(LEXISCOPE, *line)
    return f"{seconds(usage.seconds)}, {megabytes(usage.peak_bytes)}"


def sizes():
    texts = {"GCIDE, the novels and the speeches": [inputs.gcide(), *synthetic.SOURCES]}
    for name, millions in (("10M", 10), ("100M", 100), ("1B", 1000)):
        texts[name] = [synthetic.documents(millions * MILLION)]
    for name, sources in texts.items():
        with scratch() as folder:
            indexing = _usage("index", *sources, "-o", store := folder / "c")
            rare, corpus = _rare_word(whole := ls.read(store)), ls.read(store)
            (in_process,) = race(partial(ls.concordance, corpus, rare))
            yield {
                "Text": name,
                "Tokens": f"{corpus.n_tokens / MILLION:,.0f}M",
                "Types": f"{whole.layers['word'].n_types:,}",
                "`index`": indexing,
                "Store": megabytes(size_of(store)),
                "Rare word, in process": seconds(in_process),
                "Rare word, `kwic`": seconds(command(LEXISCOPE, "kwic", store, rare).seconds),
                "`freq --n 2`": _usage("freq", store, "--n", 2, "--memory", "2G"),
                "`collocations`": _usage("collocations", store, "--memory", "2G"),
                "`--append` a novel": _usage("index", inputs.NOVEL, "-o", store, "--append"),
            }


def models():
    text = synthetic.one_file(100 * MILLION)
    with scratch() as folder:
        line = "-o", 5, "-S", "2G", "-T", folder, "--text", text, "--arpa", folder / "k.arpa"
        theirs = watched(inputs.built("lmplz"), *line, "--discount_fallback")
        (folder / "k.arpa").unlink()
        for job, name in (("To ARPA", "o.arpa"), ("To a stored model", "o.lm")):
            line = "lm", "train", text, *TOKENS, "--memory", "2G", "-o", folder / name
            ours = watched(LEXISCOPE, *line)
            yield {
                **versus(job, ours.seconds, "`lmplz -S 2G`, to ARPA", theirs.seconds, 2),
                "Peak memory": f"{megabytes(ours.peak_bytes)} / {megabytes(theirs.peak_bytes)}",
            }


def peers(tokens=100 * MILLION):
    texts = synthetic.documents(tokens)
    with scratch() as folder:
        building = watched(LEXISCOPE, "index", texts, "-o", folder / "c").seconds
        (folder / "texts").symlink_to(texts)
        corpus = ls.read(folder / "c")
        words, names = corpus.layers["word"], corpus.documents["document"]
        owners = pl.int_range(names.len(), eager=True).repeat_by(
            pl.Series(corpus.document_offsets).diff().drop_nulls()
        )
        pl.DataFrame(
            {"token": words.values().str.to_lowercase(), "file_id": names.gather(owners.explode())}
        ).with_columns(side=pl.col("file_id").str.split("-").list.first()).write_parquet(
            folder / "tokens.parquet"
        )
        times = {}
        for peer in ("polars-corpus", "conc"):
            line = [inputs.environment(peer), "-m", "benchmarks.corpus_peers", peer, folder]
            jobs = "concordance,collocates,keywords,bigrams"
            printed = subprocess.check_output([*line, "", NODE, jobs])
            times[peer] = json.loads(printed.splitlines()[-1])
        yield versus("Building", building, "conc", times["conc"]["building"], 10)
        target, reference = (
            corpus.where(pl.col("document").str.starts_with(s)) for s in ("target", "reference")
        )
        calls = {
            "concordance": partial(ls.concordance, corpus, NODE, context=5),
            "collocates": partial(ls.collocations, corpus, node=NODE),
            "keywords": partial(ls.keywords, target, reference, measure="log-likelihood"),
            "bigrams": partial(ls.frequencies, corpus, n=2),
        }
        for job, call in calls.items():
            for peer, rows in (("conc", {"top": 20}), ("polars-corpus", {})):
                rows = {**rows, "sort": "right"} if rows and job == "concordance" else rows
                (ours,) = race(partial(call, **rows))
                name = f"{job.capitalize()}, {'first 20' if rows else 'all'}"
                yield versus(name, ours, peer, times[peer][job], 5)


def cluster():
    from distributed import Client, LocalCluster

    texts, small = synthetic.documents(100 * MILLION), ls.read(inputs.NOVELS)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        scratch() as folder,
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        ls.lm.train(small).save(folder / "m")
        large = ls.index(texts, folder / "c")
        lines = synthetic.one_file(100 * MILLION)
        ls.annotate(ls.read(inputs.NOVEL), scheduler=client)  # the workers load their libraries
        jobs = {
            "`index`": (large, partial(ls.index, texts, folder / "d")),
            "`freq --n 3 --top 1000`": (large, partial(ls.frequencies, large, n=3, top=1000)),
            "`annotate`, with trees": (small, partial(ls.annotate, small)),
            "`lm filter`": (
                large,
                partial(ls.lm.filter, folder / "m", lines, folder / "o.txt", max_perplexity=100),
            ),
        }
        for job, (corpus, call) in jobs.items():
            (here,) = race(call, runs=1, budget=0.1)
            ours, theirs = time.process_time(), sum(client.run(time.process_time).values())
            (there,) = race(partial(call, scheduler=client), runs=1, budget=0.1)
            ours = time.process_time() - ours
            theirs = sum(client.run(time.process_time).values()) - theirs
            hours = 100_000 * MILLION / corpus.n_tokens / 3600
            yield {
                "Job": job,
                "Tokens": f"{corpus.n_tokens / MILLION:,.0f}M",
                "Two threads": seconds(here),
                "Two workers": seconds(there),
                "Workers' CPU": seconds(theirs),
                "Client's CPU": seconds(ours),
                "100B tokens, 64 workers": f"{(theirs / 64 + ours) * hours:.1f} h",
            }


TABLES = {
    "scale sizes": sizes,
    "scale models": models,
    "scale peers": peers,
    "scale cluster": cluster,
}
