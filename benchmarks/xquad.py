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
from lexiscope.passages import answers
from lexiscope.passages.question_classes import classes_of
from lexiscope.passages.retrieval import asked_words, index_of

REGULARIZATION, FOLDS = 1.0, 4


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


class Example(NamedTuple):
    case: Case
    reading: answers.Reading
    scores: np.ndarray
    """Each candidate's F1."""
    is_answerable: bool


def read(corpus, cases, is_answerable):
    index, questions = index_of(corpus, "english"), [case.question for case in cases]
    rankings = index.rank(asked_words(questions, "english"), answers.PASSAGES)
    kept = [(c, c.question, rankings[k]) for k, c in enumerate(cases) if rankings[k].passages.size]
    cases, questions, rankings = map(list, zip(*kept, strict=True))
    found = answers.readings(
        index, questions, classes_of(questions, None), rankings, answers.SENTENCES
    )
    for case, reading in zip(cases, found, strict=True):
        texts = answers.texts_of(reading.corpus, reading.candidates)
        scores = np.array([is_answerable and f1(text, case.answer) for text in texts], float)
        yield Example(case, reading, scores, is_answerable)


def examples():
    """The development questions, put to all the paragraphs, and to texts without the answers."""
    paragraphs, cases = load()
    cases = [case for case in cases if case.is_dev]
    yield from read(ls.from_texts(paragraphs), cases, True)
    for source in (inputs.NOVELS, inputs.DATA / "speeches" / "state_of_the_union.zip"):
        yield from read(ls.read(source), cases, False)


def _bounds(name):
    """To have more of a question never counts against a sentence, whatever a small sample says."""
    if "lacks" in name or name == "sentence: length":
        return None, 0
    is_for = re.match("sentence|passage|none: .*absent|words |verb by|agent", name)
    return 0 if is_for else None, None


def fit(examples):
    """Maximises Σ ln Σ P(candidate) × F1³ less a Gaussian prior. "No answer" is a candidate too,
    and is right where no other has any of the answer."""
    names = DictVectorizer()
    matrix = names.fit_transform(
        evidence
        for own in examples
        for evidence in [
            *(c.evidence | c.of_sentence for c in own.reading.candidates),
            own.reading.silence,
        ]
    )
    gains = np.concatenate([np.append(own.scores**3, not own.scores.any()) for own in examples])
    owners = np.repeat(np.arange(len(examples)), [own.scores.size + 1 for own in examples])

    def loss(weights):
        odds = np.exp(np.clip(matrix @ weights, -300, 300))
        every, right = np.bincount(owners, odds), np.bincount(owners, odds * gains)
        slope = matrix.T @ (odds / every[owners] - odds * gains / right[owners])
        prior = REGULARIZATION * weights
        return np.log(every / right).sum() + prior @ weights / 2, slope + prior

    bounds = [_bounds(name) for name in names.feature_names_]
    start = np.zeros(matrix.shape[1])
    weights = minimize(loss, start, jac=True, bounds=bounds, tol=1e-7).x
    rounded = zip(names.feature_names_, weights.round(2).tolist(), strict=True)
    return {name: weight for name, weight in rounded if weight}


def cross_validated(found):
    """For each example, whether it has an answer, and the best guess's score and F1."""
    for fold in range(FOLDS):
        weights = fit([own for own in found if own.case.article % FOLDS != fold])
        for own in found:
            if own.case.article % FOLDS == fold:
                best = answers.best_answers(own.reading, weights, 1)
                right = own.scores[own.reading.candidates.index(best[0][0])] if best else 0
                yield own.is_answerable, best[0][1] if best else 0, right


def main():
    found = list(examples())
    answerable, scores, right = np.array(list(cross_validated(found))).T
    for least in (0, 0.02, 0.05, 0.1, 0.2):
        mean = np.mean((right * (scores >= least))[answerable == 1])
        refused = np.mean(scores[answerable == 0] < least)
        print(f"min_score {least}: F1 {mean:.1%}; not found where there is none {refused:.1%}")
    if "--write" in sys.argv:
        target = Path(answers.__file__).with_name("answer_weights.json")
        target.write_text(json.dumps(fit(found), indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
