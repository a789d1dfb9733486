"""Summaries beside sumy's, segments beside TextTiling's, and answers and retrieval beside bm25s."""

import json
import re
import zipfile
from collections import defaultdict
from functools import cache, partial
from importlib import import_module
from pathlib import PurePosixPath

import numpy as np
import polars as pl

import lexiscope as ls
from benchmarks import inputs, xquad
from benchmarks.harness import LEXISCOPE, command, megabytes, race, scratch, seconds, versus
from lexiscope.passages.content import ENGLISH, Sentences, function_words

SUMY = {
    "LexRank": "lex_rank",
    "TextRank": "text_rank",
    "Luhn": "luhn",
    "Lsa": "lsa",
    "SumBasic": "sum_basic",
    "KL": "kl",
}
SPEECHES = inputs.DATA / "speeches" / "state_of_the_union.zip"


def sentences_of(corpus):
    found = Sentences.of(corpus)
    return found.texts(np.arange(len(found))).to_list()


@cache
def opinosis():
    """Each topic's text, with a paragraph for each line, and its summaries."""
    texts, summaries = {}, defaultdict(list)
    with zipfile.ZipFile(inputs.DATA / "summarisation" / "opinosis.zip") as archive:
        for name in sorted(archive.namelist()):
            topic = PurePosixPath(name).name.split(".")[0]
            text = archive.read(name).decode("cp1252")
            if name.endswith(".data"):
                texts[topic] = "\n\n".join(text.splitlines())
            elif name.endswith(".gold"):
                summaries[topic].append(text)
    return list(texts.values()), [summaries[topic] for topic in texts]


class Words:
    """All that sumy needs of a tokenizer when it is given the sentences."""

    @staticmethod
    def to_words(sentence):
        return re.findall(r"[^\W\d_](?:[^\W\d_]|['-])*", sentence)


def sumy(method, sentences, count=2):
    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
    from sumy.nlp.stemmers import Stemmer
    from sumy.utils import get_stop_words

    kind = getattr(import_module(f"sumy.summarizers.{SUMY[method]}"), f"{method}Summarizer")
    summarizer = kind(Stemmer(ENGLISH))
    summarizer.stop_words = get_stop_words(ENGLISH)
    document = ObjectDocumentModel([Paragraph([Sentence(own, Words) for own in sentences])])
    return " ".join(map(str, summarizer(document, count)))


def summary(text, count=2, **options):
    return " ".join(ls.summarize(ls.from_texts([text]), sentences=count, **options)["sentence"])


def rouge():
    from rouge_score.rouge_scorer import RougeScorer

    texts, references = opinosis()
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)
    is_dev = np.arange(len(texts)) % 3 == 0

    def row(name, summaries):
        scores = 100 * np.array(
            [
                np.mean(
                    [[v.fmeasure for v in scorer.score(r, own).values()] for r in right], axis=0
                )
                for own, right in zip(summaries, references, strict=True)
            ]
        )
        parts = {"34 held-out topics": scores[~is_dev], "All 51": scores}
        shown = {part: " / ".join(f"{v:.1f}" for v in own.mean(0)) for part, own in parts.items()}
        return {
            "Summary": name,
            **shown,
            "Words": f"{np.mean([len(s.split()) for s in summaries]):.0f}",
        }

    def trained_without(fold):
        kept = [k for k in range(len(texts)) if k % 5 != fold]
        summaries = {f"{k}.{n}": own for k in kept for n, own in enumerate(references[k])}
        corpus = ls.from_texts([texts[k] for k in kept], names=kept)
        return ls.passages.train_summarizer(corpus, ls.from_texts(summaries))

    def by_sumy(method):
        return json.dumps([sumy(method, sentences_of(ls.from_texts([text]))) for text in texts])

    yield row("`lexrank`, the default", [summary(text) for text in texts])
    yield row("`centroid`", [summary(text, method="centroid") for text in texts])
    models = [trained_without(fold) for fold in range(5)]
    trained = [summary(text, model=models[k % 5]) for k, text in enumerate(texts)]
    yield row("Trained on the other four fifths", trained)
    for method in SUMY:  # KL takes eight minutes, so they are kept
        kept = inputs.cached(f"opinosis-sumy-{method}.json", partial(by_sumy, method))
        yield row(f"sumy, {method}", json.loads(kept.read_text("utf-8")))


@cache
def choi(*sizes):
    """Each document as its segments' sentences."""
    with zipfile.ZipFile(inputs.DATA / "segmentation" / "choi.zip") as archive:
        names = [n for n in sorted(archive.namelist()) if PurePosixPath(n).parent.name in sizes]
        texts = [archive.read(name).decode() for name in names]
    return [[part.strip().split("\n") for part in t.split("=" * 10) if part.strip()] for t in texts]


def as_corpus(documents):
    lines = ["\n".join(line for part in document for line in part) for document in documents]
    return ls.from_texts(lines, input_format="tokens")


def pk(right, found):
    """Beeferman, Berger and Lafferty's (1999), given each segment's length in sentences."""
    a, b = (np.repeat(np.arange(len(sizes)), sizes) for sizes in (right, found))
    k = max(round(a.size / len(right) / 2), 1)
    return np.mean((a[k:] == a[:-k]) != (b[k:] == b[:-k]))


def tiled(document):
    """NLTK's TextTiling, which may cut wherever there is an empty line."""
    from nltk.tokenize import TextTilingTokenizer

    text = "\n\n".join(line for part in document for line in part)
    tiles = TextTilingTokenizer(stopwords=function_words(ENGLISH)).tokenize(text)
    return [len(tile.strip().split("\n\n")) for tile in tiles]


def segments():
    def row(name, documents, found):
        errors = [
            pk(list(map(len, own)), sizes) for own, sizes in zip(documents, found, strict=True)
        ]
        return {
            "Documents": f"{name} ({len(documents)})",
            "Pk": f"{np.mean(errors):.3f}",
            "Segments found, of 10": f"{np.mean(list(map(len, found))):.1f}",
        }

    def ours(documents, **options):
        table = ls.segment(as_corpus(documents), **options)
        return (
            table.group_by("document", maintain_order=True).agg("sentences")["sentences"].to_list()
        )

    held, dev = choi("3-11"), choi("3-5", "6-8", "9-11")
    yield row("3-11, held out", held, ours(held))
    yield row("3-11, with `--segments 10`", held, ours(held, segments=10))
    yield row("3-5, 6-8 and 9-11, the development sets", dev, ours(dev))
    yield row("All", held + dev, ours(held + dev))
    yield row("Every 20th of 3-11, by NLTK's TextTiling", held[::20], list(map(tiled, held[::20])))


def answers():
    paragraphs, cases = xquad.load()
    corpus, questions = ls.from_texts(paragraphs), [case.question for case in cases]
    retrieved = ls.passages.retrieve(corpus, questions, passages=1)
    first = dict(retrieved.select("question", "document").rows())

    def has_answer(case, row):
        if row["document"] != str(case.paragraph + 1):
            return False
        text = paragraphs[case.paragraph]
        sentence, start = "".join(row["sentence"].split()), len("".join(text[: case.start].split()))
        return 0 <= start - "".join(text.split()).find(sentence) < len(sentence)

    rows = list(zip(cases, ls.ask(corpus, questions).iter_rows(named=True), strict=True))
    refused = {}
    for part in range(3):
        rest = ls.from_texts([own for k, own in enumerate(paragraphs) if k // 5 % 3 != part])
        asked = [case.question for case in cases if case.article % 3 == part]
        refused |= dict(ls.ask(rest, asked).select("question", pl.col("score").is_null()).rows())
    measures = {
        "Right paragraph retrieved first": [
            first.get(c.question) == str(c.paragraph + 1) for c in cases
        ],
        "Answer from the right paragraph": [r["document"] == str(c.paragraph + 1) for c, r in rows],
        "Answer from the right sentence": [has_answer(*own) for own in rows],
        "Answer F1": [xquad.f1(r["answer"], c.answer) if r["score"] else 0 for c, r in rows],
        "Exact answer": [xquad.words(r["answer"]) == xquad.words(c.answer) for c, r in rows],
        "Wrongly not found": [r["score"] is None for _, r in rows],
        "Rightly not found, without the question's article": [refused[own] for own in questions],
    }
    is_held = np.array([not case.is_dev for case in cases])
    for name, values in measures.items():
        yield {
            "Measure": name,
            f"Held out ({is_held.sum()} questions)": f"{np.array(values)[is_held].mean():.1%}",
            f"All ({len(cases):,})": f"{np.mean(values):.1%}",
        }


def classes():
    train, test = (
        ls.read(inputs.DATA / "qa" / "trec_qc" / f"{own}.txt") for own in ("train", "test")
    )
    for name, model in (("The rules", None), ("Trained", ls.passages.train_questions(train))):
        coarse, fine = ls.passages.questions(test, model=model, score=True)["value"]
        yield {"Classifier": name, "6 coarse classes": f"{coarse:.1%}", "50 fine": f"{fine:.1%}"}


def bm25s_search(paragraphs, questions):
    import bm25s
    import Stemmer

    cut = partial(bm25s.tokenize, stemmer=Stemmer.Stemmer(ENGLISH), show_progress=False)
    index = bm25s.BM25()
    index.index(cut(paragraphs), show_progress=False)
    return index.retrieve(cut(questions), corpus=paragraphs, k=5, show_progress=False)


def speed():
    texts = opinosis()[0]
    split = [sentences_of(ls.from_texts([text])) for text in texts]

    def summaries(some):
        return ls.summarize(ls.from_texts(some), sentences=2, by="document")

    for method, step in (("KL", 25), ("LexRank", 5), ("SumBasic", 1)):
        some = texts[1::step] if step > 1 else texts
        theirs = split[1::step] if step > 1 else split
        times = race(
            partial(summaries, some),
            lambda m=method, t=theirs: [sumy(m, own) for own in t],
            budget=3,
        )
        yield versus(f"Summaries of {len(some)} topics", times[0], f"sumy, {method}", times[1], 10)
    novel = ls.read(inputs.NOVEL)
    text, sentences = novel.text(), sentences_of(novel)
    times = race(lambda: summary(text, 5), lambda: sumy("SumBasic", sentences, 5), budget=3)
    yield versus("Summary of Tom Sawyer", times[0], "sumy, SumBasic", times[1], 10)

    documents = choi("3-11")[::40]
    times = race(
        lambda: ls.segment(as_corpus(documents)), lambda: list(map(tiled, documents)), budget=3
    )
    yield versus(f"Segments of {len(documents)} of Choi's texts", times[0], "NLTK", times[1], 2)

    paragraphs, cases = xquad.load()
    questions = [case.question for case in cases]
    novels = [own for text in ls.read(inputs.NOVELS).texts() for own in re.split(r"\n\s*\n", text)]
    for name, some in (("XQuAD", paragraphs), ("13 novels", novels)):
        times = race(
            lambda some=some: ls.passages.retrieve(ls.from_texts(some), questions),
            partial(bm25s_search, some, questions),
            budget=3,
        )
        yield versus(f"Index {name}, retrieve for 1,190 questions", times[0], "bm25s", times[1], 2)


def commands():
    question = "Which country invaded Kuwait?"
    with scratch() as folder:
        speeches = ls.read(SPEECHES)
        speeches.save(folder / "speeches")
        ls.join([speeches] * 10).save(folder / "tenfold")
        sources = {
            "Tom Sawyer, as text": inputs.NOVEL,
            "1.8M words of speeches, stored": folder / "speeches",
            "Ten times those": folder / "tenfold",
        }
        for name, source in sources.items():
            row = {"Corpus": name}
            asked = question if source != inputs.NOVEL else "Who found the treasure in the cave?"
            for job, *rest in (["summarize"], ["segment"], ["ask", asked]):
                used = command(LEXISCOPE, job, source, *rest, runs=2)
                row[f"`{job}`"] = f"{seconds(used.seconds)}, {megabytes(used.peak_bytes)}"
            yield row


TABLES = {
    "passages rouge": rouge,
    "passages segments": segments,
    "passages answers": answers,
    "passages classes": classes,
    "passages speed": speed,
    "passages commands": commands,
}
