"""Answering a question from a corpus: class, passages, sentences, candidates."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.corpus.passages import passages as spelt
from lexiscope.errors import InputError, ParameterError, require_at_least
from lexiscope.formats.reading import from_texts
from lexiscope.learn.classifiers import softmax
from lexiscope.passages.candidates import Parsed, Span, parsed_sentences
from lexiscope.passages.content import ENGLISH
from lexiscope.passages.evidence import Evidence, Question, candidate_evidence, sentence_evidence
from lexiscope.passages.question_classes import QuestionClassifier, classes_of
from lexiscope.passages.retrieval import PassageIndex, Ranking, as_questions, asked_words, index_of
from lexiscope.runtime.arrays import Floats, Positions, offsets_of, ranges
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import listed, log, progress, quiet

NOT_FOUND = "not found"
MOST_PASSAGES, MOST_ANSWERS = 1000, 100
SENTENCES = 5
"""How many are searched for the first answer."""
_COARSE = ("ABBR", "DESC", "ENTY", "HUM", "LOC", "NUM")
_BATCH = 2000
_LAYERS = ("upos", "xpos", "head", "deprel")


class Candidate(NamedTuple):
    number: int
    """Of its sentence in the corpus."""
    sentence: Parsed
    span: Span
    evidence: Evidence
    of_sentence: Evidence


@cache
def weights() -> dict[str, float]:
    return json.loads(files(__package__).joinpath("answer_weights.json").read_text("utf-8"))


def _annotated(corpus: Corpus, *layers: str) -> Corpus:
    from lexiscope.annotation.english import annotated
    from lexiscope.annotation.language import IS_ENGLISH

    return annotated(replace(corpus, settings={**corpus.settings, IS_ENGLISH: True}), layers)


class Reader:
    """The passages that some questions retrieved, annotated, each as a document of its own."""

    def __init__(self, index: PassageIndex, passages: Positions) -> None:
        whole, offsets = index.sentences.corpus, index.sentences.offsets
        firsts, lasts = index.firsts[passages], index.firsts[passages + 1]
        tokens, edges = ranges(offsets[firsts], offsets[lasts]), offsets_of(lasts - firsts)
        numbers = ranges(firsts, lasts)
        words, spacing = (
            Layer(layer.ids.take(tokens), layer.vocabulary).used()
            for layer in (whole.layers["word"], whole.spacing)
        )
        bounds = offsets_of(offsets[numbers + 1] - offsets[numbers])
        names = index.sentences.places(firsts)["document"].to_frame()
        part = Corpus({"word": words}, spacing, bounds, edges, names, whole.settings)
        self.corpus = _annotated(part, *_LAYERS, "entity")
        parsed = parsed_sentences(self.corpus)
        self._passages = {
            int(passage): (int(first), parsed[a:b])
            for passage, first, a, b in zip(passages, firsts, edges, edges[1:], strict=False)
        }

    def candidates(self, question: Question, ranking: Ranking, most: int) -> Iterator[Candidate]:
        """Those of the `most` sentences that have most of the question."""
        sentences = []
        for passage, score in zip(ranking.passages.tolist(), ranking.scores.tolist(), strict=True):
            first, parsed = self._passages[passage]
            share = score / float(ranking.scores[0])
            for k, evidence in enumerate(sentence_evidence(question, parsed)):
                evidence |= {"passage: score": 2 * share, "passage: best": share == 1}
                promise = (
                    share + evidence["sentence: idf"] + evidence["sentence: the one before"] / 2
                )
                sentences.append((-promise, first + k, parsed[k], evidence))
        for _, number, sentence, shared in sorted(sentences)[:most]:
            for span, evidence in candidate_evidence(question, sentence):
                yield Candidate(number, sentence, span, evidence, shared)


def read_candidates(
    index: PassageIndex, questions: list[str], labels: list[str], rankings: list[Ranking], most: int
) -> Iterator[tuple[Corpus, list[Candidate]]]:
    """For each question, the annotated passages and the candidates in them."""
    reader = Reader(index, np.unique(np.concatenate([own.passages for own in rankings])))
    asked = _annotated(from_texts(questions), *_LAYERS)
    parsed, firsts = parsed_sentences(asked), asked.document_sentences
    for k, (text, label, ranking) in enumerate(zip(questions, labels, rankings, strict=True)):
        question = Question.of(text, parsed[firsts[k] : firsts[k + 1]], label, ranking.idf)
        yield reader.corpus, list(reader.candidates(question, ranking, most))


def overlaps(candidates: Sequence[Candidate]) -> Floats:
    """The F-measure between the words of each candidate and each other."""
    bags = [
        set(own.sentence.lower[slice(*own.span)]) - {"the", "a", "an", ","} for own in candidates
    ]
    return np.array([[2 * len(a & b) / (len(a) + len(b) or 1) for b in bags] for a in bags])


def best_answers(
    candidates: list[Candidate], weight_of: Mapping[str, float], most: int
) -> list[tuple[Candidate, float]]:
    """A log-linear model gives each candidate a probability. The best is the one that has the
    highest expected overlap with the truth, so that mentions of one answer pool their support."""

    def total(evidence: Evidence) -> float:
        return sum(weight_of.get(name, 0) * value for name, value in evidence.items())

    shared = {
        number: total(own) for number, own in {c.number: c.of_sentence for c in candidates}.items()
    }
    chances = softmax(np.array([[total(own.evidence) + shared[own.number] for own in candidates]]))[
        0
    ]
    likeliest = np.argsort(-chances, kind="stable")[: 12 + 6 * most]
    alike = overlaps([candidates[k] for k in likeliest])
    expected, is_free, found = (
        (alike @ chances[likeliest]).round(9),
        np.ones(likeliest.size, bool),
        [],
    )
    while len(found) < most and is_free.any():
        best = int(np.where(is_free, expected, -1).argmax())
        found.append((candidates[likeliest[best]], float(expected[best])))
        is_free &= alike[best] < 0.5
        is_free[best] = False
    return found


def _doubt(words: dict[str, str], ranking: Ranking, min_coverage: float) -> str | None:
    """Why the passages cannot be trusted to have the answer."""
    if not words:
        return "the question has no content word to search for"
    if ranking.passages.size and ranking.coverage.max() >= min_coverage:
        return None
    if ranking.absent:
        return f"the text does not have {listed([words[stem] for stem in ranking.absent])}"
    return "no passage has enough of the question's words"


def ask(
    corpus: Corpus,
    question: str | Iterable[str],
    *,
    answers: int = 1,
    passages: int = 5,
    min_coverage: float = 0.35,
    model: QuestionClassifier | PathLike | None = None,
) -> pl.DataFrame:
    """Find the stretch of an English corpus that answers a question of fact.

    Only the passages that `passages.retrieve` gives are annotated.

    Args:
        question: With several, which is faster, each has its rows after the column `question`.
        answers: The most different answers to give.
        passages: How many to read.
        min_coverage: The share of the question's words, by their idf, that one passage must have.
        model: What `passages.train_questions` gave, or its folder. By default rules give the class.

    Returns:
        `answer`; its `score`, which is its expected overlap with the right answer, if that is in
        the passages; the question's `class`; `document`, `sentence`, and the sentence's `position`
        in tokens from 0. Where the answer is `not found`, all but `class` are null.
    """
    require_at_least(1, answers=answers, passages=passages)
    if not 0 <= min_coverage <= 1:
        raise ParameterError(f"min_coverage must be from 0 to 1, got {min_coverage}")
    if passages > MOST_PASSAGES or answers > MOST_ANSWERS:
        raise ParameterError(
            f"passages may be {MOST_PASSAGES:,} at most, and answers {MOST_ANSWERS}"
        )
    questions = as_questions(question)
    labels, index = classes_of(questions, model), _english_index(corpus)
    if unknown := sorted({own for own in labels if own.upper().partition(":")[0] not in _COARSE}):
        raise InputError(
            f"the model's class {unknown[0]!r} names no kind of answer; it must begin with one of "
            + ", ".join(_COARSE)
        )
    words = asked_words(questions, ENGLISH)
    rankings = [index.rank(own, passages) for own in words]
    doubts = [_doubt(*own, min_coverage) for own in zip(words, rankings, strict=True)]
    hopeful = [k for k, doubt in enumerate(doubts) if doubt is None]
    rows = []
    with progress("Answering", len(hopeful)) as advance:
        for first in range(0, len(hopeful), _BATCH):
            batch, found = hopeful[first : first + _BATCH], []
            chosen = ([own[k] for k in batch] for own in (questions, labels, rankings))
            for k, (read, candidates) in zip(
                batch, read_candidates(index, *chosen, SENTENCES + 2 * (answers - 1)), strict=True
            ):
                if candidates:
                    found += [(k, *own) for own in best_answers(candidates, weights(), answers)]
                else:
                    doubts[k] = f"the passages that match have no answer of the class {labels[k]}"
                advance(1)
            spans = np.array(
                [np.add(own.span, own.sentence.start) for _, own, _ in found], np.int64
            )
            texts = spelt(read, *spans.reshape(-1, 2).T)
            rows += [
                (k, text, score, own.number)
                for (k, own, score), text in zip(found, texts, strict=True)
            ]
    if isinstance(question, str) and doubts[0]:
        log.info("Not found: %s.", doubts[0])
    table = _table(index, questions, labels, rows)
    return table.drop("question") if isinstance(question, str) else table


def _english_index(corpus: Corpus) -> PassageIndex:
    with quiet():
        index = index_of(corpus, None)
    if index.language == ENGLISH:
        return index
    from lexiscope.annotation.english import pipeline
    from lexiscope.annotation.language import foreign_documents

    try:  # a short or terse text has too few stop words to tell by
        foreign_documents(corpus, pipeline("upos").taggers[0].known_words)
    except InputError as error:
        raise InputError(
            "the text is not English, judging by its words, and answers are found only in English; "
            "`retrieve` finds the passages in any language"
        ) from error
    return index_of(corpus, ENGLISH)


def _table(
    index: PassageIndex,
    questions: list[str],
    labels: list[str],
    rows: list[tuple[int, str, float, int]],
) -> pl.DataFrame:
    schema = {"index": pl.UInt32, "answer": pl.String, "score": pl.Float64, "number": pl.Int64}
    found = pl.DataFrame(rows, schema, orient="row")
    numbers = found["number"].to_numpy()
    found = found.with_columns(
        sentence=index.sentences.texts(numbers), **index.sentences.places(numbers)
    )
    asked = pl.DataFrame({"question": questions, "class": labels}).with_row_index()
    return asked.join(found, "index", how="left", maintain_order="left_right").select(
        "question",
        pl.col("answer").fill_null(NOT_FOUND),
        *("score", "class", "document", "sentence", "position"),
    )
