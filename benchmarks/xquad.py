"""XQuAD's English questions, and the fitting of the weights that `ask` ships with.

`python -m benchmarks.xquad` cross-validates on every third article, which is the development set,
and with `--write` stores the weights that all of those articles give.
"""

import gzip
import json
import re
import string
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer

import lexiscope as ls
from benchmarks import inputs
from lexiscope.corpus.passages import passages
from lexiscope.passages import answers
from lexiscope.passages.question_classes import classes_of
from lexiscope.passages.retrieval import asked_words, index_of

REGULARIZATION, FOLDS = 1.0, 8


class Case(NamedTuple):
    question: str
    answer: str
    start: int
    paragraph: int
    article: int

    @property
    def is_dev(self):
        return self.article % 3 == 0


def load():
    """The paragraphs, and the questions about them."""
    with gzip.open(inputs.DATA / "qa" / "xquad.en.json.gz") as file:
        articles = json.load(file)["data"]
    paragraphs, cases = [], []
    for article, own in enumerate(articles):
        for paragraph in own["paragraphs"]:
            for case in paragraph["qas"]:
                text, start = case["answers"][0]["text"], case["answers"][0]["answer_start"]
                cases.append(Case(case["question"], text, start, len(paragraphs), article))
            paragraphs.append(paragraph["context"])
    return paragraphs, cases


def words(text):
    bare = text.lower().translate(str.maketrans("", "", string.punctuation))
    return re.sub(r"\b(a|an|the)\b", " ", bare).split()


def f1(found, right):
    """As SQuAD 1.1 defines it."""
    found, right = words(found), words(right)
    shared = (Counter(found) & Counter(right)).total()
    return shared and 2 * shared / (len(found) + len(right))


def examples():
    """Each development question with its candidates, and their F1 in the right paragraph."""
    paragraphs, cases = load()
    index = index_of(ls.from_texts(paragraphs), "english")
    cases = [case for case in cases if case.is_dev]
    questions = [case.question for case in cases]
    rankings = [index.rank(own, 5) for own in asked_words(questions, "english")]
    labels = classes_of(questions, None)
    read = answers.read_candidates(index, questions, labels, rankings, answers.SENTENCES)
    for case, (corpus, candidates) in zip(cases, read, strict=True):
        spans = np.array([np.add(own.span, own.sentence.start) for own in candidates], np.int64)
        scores = [f1(text, case.answer) for text in passages(corpus, *spans.reshape(-1, 2).T)]
        yield case, candidates, np.array(scores)


def fit(examples):
    """Maximises Σ ln Σ P(candidate) × F1³, less a Gaussian prior."""
    usable = [(candidates, scores) for _, candidates, scores in examples if scores.any()]
    names = DictVectorizer()
    matrix = names.fit_transform(c.evidence | c.of_sentence for own, _ in usable for c in own)
    gains = np.concatenate([scores**3 for _, scores in usable])
    owners = np.repeat(np.arange(len(usable)), [len(own) for own, _ in usable])

    def loss(weights):
        odds = np.exp(matrix @ weights)
        every, right = np.bincount(owners, odds), np.bincount(owners, odds * gains)
        slope = matrix.T @ (odds / every[owners] - odds * gains / right[owners])
        prior = REGULARIZATION * weights
        return np.log(every / right).sum() + prior @ weights / 2, slope + prior

    weights = minimize(loss, np.zeros(matrix.shape[1]), jac=True, method="L-BFGS-B").x
    rounded = zip(names.feature_names_, weights.round(2).tolist(), strict=True)
    return {name: weight for name, weight in rounded if weight}


def cross_validated(found):
    for fold in range(FOLDS):
        weights = fit([own for own in found if own[0].article % FOLDS != fold])
        for case, candidates, scores in found:
            if case.article % FOLDS == fold:
                best = candidates and answers.best_answers(candidates, weights, 1)[0][0]
                yield case, best, scores[candidates.index(best)] if best else 0


def main():
    found = list(examples())
    print(f"Best candidate's F1: {np.mean([own[2].max(initial=0) for own in found]):.1%}")
    print(f"Cross-validated F1: {np.mean([own[2] for own in cross_validated(found)]):.1%}")
    if "--write" in sys.argv:
        target = Path(answers.__file__).with_name("answer_weights.json")
        target.write_text(json.dumps(fit(found), indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
