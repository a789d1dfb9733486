"""The workbench's first pages on over ten million tokens, for one client and for eight."""

import random
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import polars as pl

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import LEXISCOPE, seconds

# For each view, a question that warms it and the one that is timed.
ASKED = [
    ("overview?where=part=novels", "overview"),
    ("documents?where=part=novels", "documents"),
    ("words?min_count=2", "words"),
    ("words?n=2&min_count=2", "words?n=2"),
    ("concordance?query=of", "concordance?query=the"),
    ("concordance?query=of&sort=right", "concordance?query=the&sort=right"),
    (
        'concordance?cql=true&query=[upos="ADV"] [upos="VERB"]',
        'concordance?cql=true&query=[upos="ADJ"] [upos="NOUN"]',
    ),
    ("document?document=gcide 1&query=of", "document?document=gcide 2&query=the"),
    ("dispersion?query=of", "dispersion?query=the"),
    ("trends?query=of&by=part", "trends?query=the&by=part"),
    ("collocations?node=of", "collocations?node=the"),
    ("collocations?min_count=6", "collocations"),
    ("keywords?target=part=speeches", "keywords?target=part=novels"),
    ("sketch?lemma=door", "sketch?lemma=have"),
    ("predict?context=of", "predict?context=the"),
    ("surprisal?texts=It rained.", "surprisal?texts=It was a dark and purple night."),
]


def stored():
    if not (path := inputs.CACHE / "workbench.lsx").exists():
        text, speeches = inputs.gcide().read_text("utf-8"), "speeches/state_of_the_union.zip"
        parts = {
            "gcide": [text[at : at + 200_000] for at in range(0, len(text), 200_000)],
            "novels": list(ls.read(inputs.NOVELS).texts()),
            "speeches": list(ls.read(inputs.DATA / speeches).texts()),
        }
        corpus = ls.from_texts(
            pl.DataFrame(
                [(part, own) for part in parts for own in parts[part]],
                ["part", "text"],
                orient="row",
            ),
            names=[f"{part} {n}" for part in parts for n in range(len(parts[part]))],
            text_column="text",
        )
        ls.annotate(corpus).save(path)
    return path


@contextmanager
def served():
    """A function from a view's address to its page and the seconds that it took."""
    command = [LEXISCOPE, "serve", stored(), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        address = re.search(r"http://\S+", server.stderr.readline())[0] + "c/workbench/"
        with httpx.Client(timeout=300, trust_env=False) as client:

            def ask(view):
                began = time.perf_counter()
                page = client.get(address + view).raise_for_status().text
                return page, time.perf_counter() - began

            try:
                yield ask
            finally:
                server.kill()


def pages():
    with served() as ask:
        heading = f"On {ls.read(stored()).n_tokens:,} tokens"
        for warming, timed in ASKED:
            times = (seconds(ask(own)[1]) for own in (warming, timed, timed))
            yield {
                heading: f"`{timed}`",
                **dict(zip(("First", "New", "Again"), times, strict=True)),
            }


def clients():
    asked = [own for pair in ASKED for own in pair]
    with served() as ask:
        alone = {own: ask(own)[0] for own in asked}

    def visit(seed):
        order = random.Random(seed).sample(asked, len(asked))
        return [(alone[own], *ask(own)) for own in order]

    with served() as ask, ThreadPoolExecutor(8) as pool:
        for name in ("Just started", "Again"):
            answers = [own for visited in pool.map(visit, range(8)) for own in visited]
            times = sorted(took for *_, took in answers)
            yield {
                "Server": name,
                "Right answers": f"{sum(a == b for a, b, _ in answers)} of {len(answers)}",
                "Median": seconds(times[len(times) // 2]),
                "Slowest": seconds(times[-1]),
            }


TABLES = {"web pages": pages, "web clients": clients}
