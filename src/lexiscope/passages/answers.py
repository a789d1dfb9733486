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
from lexiscope.errors import InputError, require_within
from lexiscope.formats.reading import from_texts
from lexiscope.learn.classifiers import softmax
from lexiscope.passages.candidates import Parsed, Span, parsed_sentences
from lexiscope.passages.content import ENGLISH
from lexiscope.passages.evidence import (
    Evidence,
    Question,
    candidate_evidence,
    sentence_evidence,
    silence_evidence,
)
from lexiscope.passages.question_classes import QuestionClassifier, classes_of
from lexiscope.passages.question_rules import wants_yes_or_no
from lexiscope.passages.retrieval import PassageIndex, Ranking, as_questions, asked_words, index_of
from lexiscope.runtime.arrays import Floats, Positions, offsets_of, ranges
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import listed, log, progress, quiet

NOT_FOUND = "not found"
MOST_PASSAGES, MOST_ANSWERS = 1000, 100
PASSAGES, SENTENCES = 20, 8
"""How many are retrieved, and searched for the first answer."""
_LEAST_SHARE = 0.5
"""Of the best passage's score, for another to be read."""
_COARSE = ("ABBR", "DESC", "ENTY", "HUM", "LOC", "NUM")
_BATCH = 2000
_TAGS = ("upos", "xpos", "head", "deprel")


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
        self.corpus = _annotated(part, *_TAGS, "entity")
        parsed = parsed_sentences(self.corpus)
        self._passages = {
            int(passage): (int(first), parsed[a:b])
            for passage, first, a, b in zip(passages, firsts, edges, edges[1:], strict=False)
        }

    def candidates(self, question: Question, ranking: Ranking, most: int) -> Iterator[Candidate]:
        """Those of the `most` sentences that have most of the question."""
        sentences = []
        for passage, score in zip(_worth_reading(ranking), ranking.scores.tolist(), strict=False):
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


class Reading(NamedTuple):
    corpus: Corpus
    """The annotated passages."""
    candidates: list[Candidate]
    silence: Evidence


def readings(
    index: PassageIndex, questions: list[str], labels: list[str], rankings: list[Ranking], most: int
) -> Iterator[Reading]:
    """What each question's passages offer."""
    reader = Reader(index, np.unique(np.concatenate([_worth_reading(own) for own in rankings])))
    asked = _annotated(from_texts(questions), *_TAGS)
    parsed, firsts = parsed_sentences(asked), asked.document_sentences
    for k, (text, label, ranking) in enumerate(zip(questions, labels, rankings, strict=True)):
        question = Question.of(text, parsed[firsts[k] : firsts[k + 1]], label, ranking.idf)
        candidates = list(reader.candidates(question, ranking, most))
        yield Reading(reader.corpus, candidates, silence_evidence(question, ranking.absent))


def _worth_reading(ranking: Ranking) -> Positions:
    return ranking.passages[ranking.scores >= _LEAST_SHARE * ranking.scores[0]]


def _overlaps(candidates: Sequence[Candidate]) -> Floats:
    """The F-measure between the words of each candidate and each other."""
    bags = [{*own.sentence.lower[slice(*own.span)]} - {"the", "a", "an", ","} for own in candidates]
    return np.array([[2 * len(a & b) / (len(a) + len(b) or 1) for b in bags] for a in bags])


def best_answers(
    reading: Reading, weight_of: Mapping[str, float], most: int
) -> list[tuple[Candidate, float]]:
    """A log-linear model shares the probability among the candidates and "no answer". The best
    has the highest expected overlap with the truth, so mentions of one answer pool their support.
    """

    def total(evidence: Evidence) -> float:
        return sum(weight_of.get(name, 0) * value for name, value in evidence.items())

    if not (candidates := reading.candidates):
        return []
    sentences = {own.number: own.of_sentence for own in candidates}
    shared = {number: total(evidence) for number, evidence in sentences.items()}
    totals = [total(own.evidence) + shared[own.number] for own in candidates]
    chances = softmax(np.array([[*totals, total(reading.silence)]]))[0, :-1]
    likeliest = np.argsort(-chances, kind="stable")[: 12 + 6 * most]
    alike = _overlaps([candidates[k] for k in likeliest])
    expected, is_free = alike @ chances[likeliest], np.ones(likeliest.size, np.bool_)
    # Of mentions that are spelt alike, the likeliest gives the sentence.
    merits = expected * (1 - 1e-9 * np.arange(likeliest.size))
    found: list[tuple[Candidate, float]] = []
    while len(found) < most and is_free.any():
        best = int(np.where(is_free, merits, -1).argmax())
        found.append((candidates[likeliest[best]], float(expected[best])))
        is_free &= alike[best] < 0.5
        is_free[best] = False
    return found


def _answered(
    index: PassageIndex,
    questions: list[str],
    labels: list[str],
    rankings: list[Ranking],
    most: int,
) -> pl.DataFrame:
    """The best candidates of each question, by its `index`, however poor they are."""
    hopeful, rows = [k for k, own in enumerate(rankings) if own.passages.size], []
    with progress("Answering", len(hopeful)) as advance:
        for first in range(0, len(hopeful), _BATCH):
            batch, found = hopeful[first : first + _BATCH], []
            chosen = [questions[k] for k in batch], [labels[k] for k in batch]
            read = readings(index, *chosen, [rankings[k] for k in batch], SENTENCES + most - 1)
            for k, reading in zip(batch, read, strict=True):
                found += [(k, *own) for own in best_answers(reading, weights(), most)]
                advance(1)
            texts = texts_of(reading.corpus, [own for _, own, _ in found])
            for (k, own, score), text in zip(found, texts, strict=True):
                rows.append((k, text, score, own.number))
    schema = {"index": pl.UInt32, "answer": pl.String, "score": pl.Float64, "number": pl.Int64}
    return pl.DataFrame(rows, schema, orient="row")


def texts_of(corpus: Corpus, candidates: list[Candidate]) -> pl.Series:
    spans = np.array([np.add(own.span, own.sentence.start) for own in candidates], np.int64)
    return spelt(corpus, *spans.reshape(-1, 2).T)


def _why_not(words: dict[str, str], ranking: Ranking, label: str, guesses: pl.DataFrame) -> str:
    if not words:
        return "the question has no content word to search for"
    if not ranking.idf:
        return "no stretch of text answers a question of yes or no; `retrieve` gives its passages"
    if ranking.absent:
        return f"the text does not have {listed([words[stem] for stem in ranking.absent])}"
    if guesses.is_empty():
        return f"no passage has both the question's words and an answer of the class {label}"
    return f"the best guess scores only {guesses['score'][0]:.2g}; --min-score 0 shows it"


def ask(
    corpus: Corpus,
    question: str | Iterable[str],
    *,
    answers: int = 1,
    passages: int = PASSAGES,
    min_score: float = 0.05,
    model: QuestionClassifier | PathLike | None = None,
) -> pl.DataFrame:
    """Find the stretch of an English corpus that answers a question of fact.

    Only the passages that `passages.retrieve` gives are annotated.

    Args:
        question: With several, which is faster, each has its rows after the column `question`.
        answers: The most different answers to give.
        passages: The most to read.
        min_score: Under this an answer is not given; 0 gives any guess.
        model: What `passages.train_questions` gave, or its folder. By default rules give the class.

    Returns:
        `answer`; its `score`, from 0 to 1, which is its expected overlap with a right answer;
        the question's `class`; `document`, `sentence`, and the sentence's `position`
        in tokens from 0. Where the answer is `not found`, all but `class` are null.
    """
    require_within(1, MOST_ANSWERS, answers=answers)
    require_within(1, MOST_PASSAGES, passages=passages)
    require_within(0, 1, min_score=min_score)
    questions = as_questions(question)
    labels, index = classes_of(questions, model), _english_index(corpus)
    if unknown := sorted({own for own in labels if own.upper().partition(":")[0] not in _COARSE}):
        raise InputError(
            f"the model's class {unknown[0]!r} names no kind of answer; it must begin with one of "
            + ", ".join(_COARSE)
        )
    words = asked_words(questions, ENGLISH)
    pairs = zip(questions, words, strict=True)
    ranked = index.rank([() if wants_yes_or_no(text) else own for text, own in pairs], passages)
    rankings = [ranked[k] for k in range(len(questions))]
    guesses = _answered(index, questions, labels, rankings, answers)
    found = guesses.filter(pl.col("score") >= min_score)
    if isinstance(question, str) and found.is_empty():
        log.info("Not found: %s.", _why_not(words[0], rankings[0], labels[0], guesses))
    numbers, sentences = found["number"].to_numpy(), index.sentences
    found = found.with_columns(sentence=sentences.texts(numbers), **sentences.places(numbers))
    asked = pl.DataFrame({"question": questions, "class": labels}).with_row_index()
    return asked.join(found, "index", how="left", maintain_order="left_right").select(
        *["question"] * (not isinstance(question, str)),
        pl.col("answer").fill_null(NOT_FOUND),
        *("score", "class", "document", "sentence", "position"),
    )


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
