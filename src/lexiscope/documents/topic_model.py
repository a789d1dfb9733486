"""A topic model: training it, applying it to new documents, and its stored form."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.on_demand import annotating
from lexiscope.documents.topic_text import Bags, Preparation, function_words
from lexiscope.errors import InputError, require_at_least, require_within
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Floats, Positions, Weights
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, log

KIND = store.Kind("topic model", 1, "train it again")

_MOST_TOPICS, _MOST_SWEEPS, _MOST_CELLS = 5000, 1_000_000, 1_000_000_000
_EXACT_COUNTS = 1 << 24
"""The sampler counts in float32."""
_USUAL_TOPICS, _PASSAGES_PER_TOPIC = 20, 5


@dataclass(frozen=True, eq=False, repr=False)
class TopicModel:
    """Get one from `train_topics` or `load_topics`, and give it to `topics` as `model`."""

    vocabulary: pl.Series
    counts: Weights
    """A row for each word and a column for each topic, the largest topic first."""
    alpha: Floats
    beta: float
    log_likelihood: float
    """Of the training words and their topics, per word, in natural logarithms."""
    preparation: Preparation

    @property
    def n_topics(self) -> int:
        return self.alpha.size

    def probabilities(self) -> Floats:
        """P(word | topic) = (n_wk + β) / (n_k + Vβ): a row for each topic."""
        smoothed = self.counts.T.astype(np.float64, order="C") + self.beta
        return smoothed / smoothed.sum(axis=1, keepdims=True)

    def _leading(self, words: int, relevance: float) -> Positions:
        """By λ ln P(word | topic) + (1 − λ) ln(P(word | topic) / P(word)), as in Sievert and
        Shirley (2014). A row for each topic."""
        overall = self.counts.sum(axis=1) + np.float32(self.beta)
        scores = (self.counts.T + np.float32(self.beta)) * overall ** np.float32(relevance - 1)
        words = min(words, self.vocabulary.len())
        some = np.sort(np.argpartition(-scores, words - 1, axis=1)[:, :words], axis=1)
        order = np.argsort(-np.take_along_axis(scores, some, axis=1), axis=1, kind="stable")
        return np.take_along_axis(some, order, axis=1)

    def _applied(self, corpus: Corpus, seed: int) -> "Analysis":
        from lexiscope.documents.gibbs import infer

        bags = self.preparation.in_vocabulary(corpus, self.vocabulary)
        if not bags.words.size:
            raise InputError("the text has none of the topic model's words")
        by_passage = infer(bags.words, bags.offsets, self.counts, self.alpha, self.beta, seed)
        return Analysis(self, bags, by_passage)

    def save(self, path: PathLike) -> None:
        """Store the model as a folder."""
        words, topics = np.nonzero(self.counts)
        cells = {"word": words.astype("u4"), "topic": topics.astype("u2")}
        facts = {"beta": self.beta, "log_likelihood": self.log_likelihood}
        parts: dict[str, store.Part] = {
            "vocabulary": self.vocabulary.to_frame("term"),
            "counts": pl.DataFrame({**cells, "count": self.counts[words, topics]}),
            "alpha": self.alpha,
        }
        store.save(path, KIND, {**facts, "preparation": asdict(self.preparation)}, parts)

    def __repr__(self) -> str:
        sizes = counted(self.n_topics, "topic"), counted(self.vocabulary.len(), "word")
        return f"<TopicModel of {sizes[0]} over {sizes[1]}>"


class Analysis(NamedTuple):
    """A corpus under a model."""

    model: TopicModel
    bags: Bags
    by_passage: Weights
    """How many of each passage's words are in each topic."""


def load_topics(path: PathLike) -> TopicModel:
    """Open a stored topic model."""
    stored = store.Store(path, KIND)
    facts, cells, alpha = stored.facts, stored.table("counts"), stored.array("alpha")
    try:
        vocabulary = stored.table("vocabulary")["term"].cast(pl.String)
        counts = np.zeros((vocabulary.len(), len(alpha)), dtype=np.float32)
        counts[cells["word"].to_numpy(), cells["topic"].to_numpy()] = cells["count"].to_numpy()
        numbers = float(facts["beta"]), float(facts["log_likelihood"])
        model = TopicModel(vocabulary, counts, alpha, *numbers, Preparation(**facts["preparation"]))
        is_sound = 0 < model.beta < np.inf and model.preparation.passage_words >= 0
    except (TypeError, KeyError, IndexError, ValueError, pl.exceptions.PolarsError) as error:
        raise stored.damaged("its settings or counts cannot be understood") from error
    if not (is_sound and counts.size and counts.min() >= 0 and alpha.min() > 0):
        raise stored.damaged("a count or a prior is out of range")
    return model


@annotating
def train_topics(corpus: Corpus, **options: Any) -> TopicModel:
    """Fit latent Dirichlet allocation to a corpus. The options are those of `topics`."""
    return analysed(corpus, **options).model


def analysed(
    corpus: Corpus,
    *,
    topics: int | None = None,
    sweeps: int = 500,
    passage_words: int = 200,
    min_count: int | None = None,
    stopwords: StopWords = None,
    keep_function_words: bool = False,
    alpha: float | None = None,
    beta: float = 0.01,
    fixed_priors: bool = False,
    stem: str | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
    seed: int = 0,
) -> Analysis:
    require_within(2, _MOST_TOPICS, topics=topics)
    require_within(1, _MOST_SWEEPS, sweeps=sweeps)
    require_within(1e-6, 1000, alpha=alpha, beta=beta)
    require_at_least(1, min_count=min_count)
    require_at_least(0, passage_words=passage_words, seed=seed)
    stops = stop_words(stopwords) + ([] if keep_function_words else function_words(corpus, layer))
    preparation = Preparation(passage_words, stem, layer, case_sensitive, stops)
    bags, vocabulary = preparation.with_own_vocabulary(corpus, min_count, keep_function_words)
    topics = _number_of_topics(topics, bags, vocabulary.len())

    from lexiscope.documents.gibbs import Sampler

    sampler = Sampler(bags.words, bags.offsets, topics, alpha or min(5 / topics, 0.25), beta, seed)
    found = sampler.run(sweeps, fit_priors=not fixed_priors)
    order = np.argsort(-found.by_word.sum(axis=0), kind="stable")
    counts, priors = found.by_word.take(order, axis=1), (found.alpha[order], found.beta)
    model = TopicModel(vocabulary, counts, *priors, found.log_likelihood, preparation)
    log.info(
        "%s in %s: %s of %s, with a log-likelihood of %.3f a word.",
        *(counted(topics, "topic"), counted(bags.lengths.size, "passage")),
        *(counted(bags.words.size, "word"), counted(vocabulary.len(), "type")),
        model.log_likelihood,
    )
    return Analysis(model, bags, found.by_passage.take(order, axis=1))


def _number_of_topics(topics: int | None, bags: Bags, n_words: int) -> int:
    passages = int(np.count_nonzero(bags.lengths))
    topics = topics or max(min(_USUAL_TOPICS, passages // _PASSAGES_PER_TOPIC, n_words // 3), 2)
    if topics > passages:
        raise InputError(
            f"{topics} topics are more than the {counted(passages, 'passage')} with words; give "
            "more text, or lower --topics or --passage-words"
        )
    if topics > n_words:
        raise InputError(f"{topics} topics are more than the {counted(n_words, 'distinct word')}")
    if (bags.lengths.size + n_words) * topics > _MOST_CELLS:
        raise InputError(
            f"{topics} topics by {passages:,} passages and {n_words:,} words are too many to hold; "
            "lower --topics, or raise --passage-words or --min-count"
        )
    if bags.words.size >= _EXACT_COUNTS and (
        max(np.bincount(bags.words).max(), bags.lengths.max()) >= _EXACT_COUNTS
    ):
        raise InputError(
            f"a word or a passage has over {_EXACT_COUNTS:,} tokens; train on a part of the "
            "corpus, and apply the model to the whole with --model"
        )
    return topics
