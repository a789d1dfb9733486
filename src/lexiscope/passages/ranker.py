"""A ranker of sentences that learns from texts with their summaries.

A sentence is a positive case if it is among those that share most with the summaries. Kupiec,
Pedersen and Chen (1995), "A Trainable Document Summarizer", with maximum entropy for naive Bayes.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields, as_list, column_named
from lexiscope.corpus.keeping import for_all_groups, sharing
from lexiscope.corpus.views import view
from lexiscope.counts.matrix import places_in
from lexiscope.errors import InputError
from lexiscope.learn.classifiers import LinearModel, fit
from lexiscope.passages.centrality import SentenceVectors
from lexiscope.passages.content import content_words, language_of
from lexiscope.passages.models import opened
from lexiscope.passages.summaries import LEAST_SENTENCES
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Floats, Mask, containing
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, listed, log, progress

if TYPE_CHECKING:
    from scipy.sparse import csr_array

KIND = store.Kind("summarizer", 1, "train it again")
FEATURES = (
    *("lexrank", "centroid", "fitness", "log words", "log words squared", "content share"),
    *("first", "early", "relative place", "last", "opens paragraph"),
    *("number", "capital", "quotation", "question", "negation"),
)
"""These, and how each is worked out, are part of the stored format."""
_MOST_CUES, _CUE_TEXTS, _CUE_VALUE = 2000, 3, 0.25
_POSITIVE_SHARE = 0.08


@dataclass(frozen=True, eq=False, repr=False)
class Summarizer:
    """For the `model` of `lexiscope.summarize`. Get one from `train_summarizer` or
    `load_summarizer`."""

    cues: pl.Series
    """The words that are features."""
    model: LinearModel

    def __repr__(self) -> str:
        return f"<Summarizer with {counted(self.cues.len(), 'cue word')}>"

    def scores(self, vectors: SentenceVectors) -> Floats:
        return np.maximum(self.model.probabilities(_matrix(vectors, self.cues))[:, 1], 1e-12)

    def weights(self) -> pl.DataFrame:
        """Each `feature`, and each cue word in quotes, with its `weight` in log odds."""
        names = [*FEATURES, *(f'"{cue}"' for cue in self.cues)]
        scale = np.where(np.arange(len(names)) < len(FEATURES), 1, _CUE_VALUE)
        table = pl.DataFrame({"feature": names, "weight": self.model.contrasts()[:, 1] * scale})
        return table.sort("weight", descending=True, maintain_order=True)

    def save(self, path: PathLike) -> None:
        """Store the model in a folder."""
        store.save(path, KIND, {}, {"cues": self.cues.to_frame("cue"), **self.model.parts()})


def load_summarizer(path: PathLike) -> Summarizer:
    """Open what `train summarizer` stored."""
    stored, cues, model = opened(path, KIND, "cues", len(FEATURES))
    if model.classes.size != 2:
        raise stored.damaged("it has not two classes")
    return Summarizer(cues, model)


def _matrix(vectors: SentenceVectors, cues: pl.Series) -> "csr_array":
    from scipy.sparse import csr_array, hstack

    sentences, words = vectors.sentences, np.maximum(vectors.words, 1)
    numbers = np.arange(len(sentences))
    documents = containing(sentences.firsts, numbers)
    place, size = numbers - sentences.firsts[documents], np.diff(sentences.firsts)[documents]
    central, length = [vectors.lexrank(), vectors.centroid()], np.log(words / 16)
    columns = [
        *(own / own.max() for own in central),
        *(vectors.fitness(), length, length**2, vectors.sizes / words),
        *(place == 0, 1 / (1 + place), place / size, place == size - 1),
        sentences.open_paragraphs(),
        *(vectors.marks(kind) / words for kind in ("number", "capital")),
        *(vectors.marks(kind) > 0 for kind in ("quotation", "question", "negation")),
    ]
    layer = vectors.terms.layer
    term_of_type, terms = layer.folding(case_sensitive=False)
    cue_of_type = for_all_groups(terms, id(cues), lambda: places_in(cues, terms)[term_of_type])
    found = cue_of_type.take(layer.ids)
    places = np.flatnonzero(found >= 0)
    cells = containing(sentences.offsets, places), found[places]
    has = csr_array((np.ones(places.size), cells), shape=(numbers.size, cues.len())).sign()
    return hstack([csr_array(np.column_stack(columns)), has * _CUE_VALUE], format="csr")


def _keys(name: str) -> list[str]:
    """What a text and its summaries may have in common, the most exact first: the path and then
    the file's name, each with ever fewer of its endings."""
    folder, slash, file = name.lower().rpartition("/")
    pieces = file.split(".")
    bare = [key for k in range(len(pieces), 0, -1) if (key := ".".join(pieces[:k]))]
    return list(dict.fromkeys([*(folder + slash + key for key in bare), *bare]))


def _summaries_named(names: list[str], summaries: Corpus) -> list[list[str]]:
    """Each text's summaries. A key that several texts have tells nothing."""
    named = defaultdict(list)
    for name, text in zip(summaries.documents["document"], summaries.texts(), strict=True):
        for key in {*_keys(name), *_keys(PurePosixPath(name).parent.name)}:
            named[key].append(text)
    owners = Counter(key for name in names for key in _keys(name))
    return [
        next((named[key] for key in _keys(name) if owners[key] == 1 and key in named), [])
        for name in names
    ]


def _examples(
    corpus: Corpus, summaries: Corpus | str, by: list[str]
) -> list[tuple[Corpus, list[str]]]:
    """Each text that has summaries, with them."""
    field = (
        column_named(summaries, corpus.documents.columns) if isinstance(summaries, str) else None
    )
    if isinstance(summaries, str) and field is None:
        names = corpus.documents["document"]
        chosen = np.array(
            [fnmatch(n, summaries) or fnmatch(PurePosixPath(n).name, summaries) for n in names]
        )
        if not chosen.any():
            raise InputError(
                f"the summaries {summaries!r} are not a file, a pattern that a document's name "
                f"fits, or a field; the fields are {listed(corpus.documents.columns, 12)}"
            )
        summaries, corpus = (view(corpus, np.flatnonzero(own)) for own in (chosen, ~chosen))
    parts = [
        ("-".join(map(str, values.values())), part)
        for values, part in corpus.groups(by or "document")
    ]
    if isinstance(summaries, Corpus):
        given = _summaries_named([name for name, _ in parts], summaries)
    else:
        columns = (part.documents[str(field)].drop_nulls().cast(pl.String) for _, part in parts)
        given = [column.unique(maintain_order=True).to_list() for column in columns]
    found, lacking = [], []
    for (name, part), own in zip(parts, given, strict=True):
        if texts := [text for text in own if text.strip()]:
            found.append((part, texts))
        else:
            lacking.append(name)
    if not found:
        raise InputError(
            "no text has a summary. In files, a summary has its text's name but for the endings "
            "(a.txt, a.1.summary), or is in a folder of that name"
        )
    if lacking:
        log.warning("No summary of %s: %s.", counted(len(lacking), "text"), listed(lacking, 3))
    return found


def _worth_taking(vectors: SentenceVectors, summaries: list[dict[str, str]]) -> Mask:
    """The best sentences by their mean F-measure, on content words, against the summaries."""
    stems, has = vectors.terms.vocabulary.gather(vectors.columns), vectors.counts.sign()
    overlap = sum(
        (has @ stems.is_in(list(own)).to_numpy().astype(np.float64)) / (vectors.sizes + len(own))
        for own in summaries
    )
    wanted = max(round(_POSITIVE_SHARE * vectors.sizes.size), 1)
    return np.asarray(overlap) >= max(np.sort(overlap)[-wanted], 1e-9)


def train_summarizer(
    corpus: Corpus, summaries: Corpus | str, *, language: str | None = None, by: Fields = ()
) -> Summarizer:
    """Learn which sentences to take, from documents that have summaries, extracted or not.

    Args:
        summaries: The field that holds them; or a pattern such as `*.gold` for the documents that
            are summaries; or a corpus of them. A summary has its text's name but for the
            endings, or is in a folder of that name. A text may have several.
        language: As for `summarize`.
        by: Each group of documents is one text, named by its value.
    """
    tongue = language_of(corpus, language)
    examples = _examples(corpus, summaries, as_list(by))
    stems = iter(content_words([text for _, own in examples for text in own], tongue))
    texts, labels, short = [], [], []
    spread: Counter[str] = Counter()
    with progress("Reading the examples", len(examples)) as advance:
        for part, own in examples:
            vectors = SentenceVectors.of(part, tongue)
            references = [found for found in [next(stems) for _ in own] if found]
            if references and np.count_nonzero(vectors.sizes) >= LEAST_SENTENCES:
                texts.append(vectors)
                labels.append(_worth_taking(vectors, references))
                term_of_type, terms = vectors.terms.layer.folding(case_sensitive=False)
                spread.update(terms.gather(np.unique(term_of_type[vectors.terms.layer.ids])))
            else:
                short.append(part.documents["document"][0])
            advance(1)
    if not any(own.any() and not own.all() for own in labels):
        raise InputError(
            f"there is nothing to learn from: no text of {LEAST_SENTENCES} sentences or more has "
            "some that share more words with its summary than others do"
        )
    if short:
        log.warning("Too short to learn from: %s (%s).", counted(len(short), "text"), listed(short))
    from scipy.sparse import vstack

    common = sorted((-count, word) for word, count in spread.items() if count >= _CUE_TEXTS)
    cues = pl.Series([word for _, word in common[:_MOST_CUES]], dtype=pl.String)
    with sharing():
        matrix = vstack([_matrix(vectors, cues) for vectors in texts], format="csr")
    log.info("Learned from %s.", counted(len(texts), "text"))
    return Summarizer(cues, fit(matrix, np.concatenate(labels) * 1, method="maximum-entropy"))
