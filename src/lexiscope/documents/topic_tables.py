"""A corpus's topics as tables: their words, documents, typical passages, and spread over fields."""

from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields, as_list
from lexiscope.corpus.keeping import kept
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.passages import passages
from lexiscope.documents.coherence import coherence
from lexiscope.documents.labels import field_of_documents
from lexiscope.documents.topic_model import KIND, Analysis, TopicModel, analysed, load_topics
from lexiscope.errors import ParameterError, require_at_least, require_choice, require_within
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Floats, Positions, run_offsets
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.runtime.ranking import row_limit

SHOWN = ("topics", "words", "documents", "passages")

_NAME_WORDS, _COHERENT_WORDS = 3, 10
_LONGEST_PASSAGE = 1000
_DOUBT = 10
"""So many words of no topic are added to each passage, lest the shortest be the most typical."""


@annotating
def topics(
    corpus: Corpus,
    *,
    topics: int | None = None,
    show: str = "topics",
    by: Fields = (),
    topic: int | None = None,
    words: int = 10,
    passages: int = 3,
    relevance: float = 0.6,
    reference: Corpus | None = None,
    model: TopicModel | PathLike | None = None,
    save: PathLike | None = None,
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
    top: int | None = None,
) -> pl.DataFrame:
    """Find a corpus's topics by latent Dirichlet allocation. They are numbered from the largest.

    A corpus's latest models are kept, so asking for another table of one trains nothing.

    Args:
        topics: How many; by default 20, or one for every five passages if that is fewer.
        show: The table to give, as below.
        by: Give each topic's mean share of the documents in each group of these fields.
        topic: Give only this one's rows; of `documents`, all from its greatest share down.
        words, passages: How many to give for each topic.
        relevance: With 1, words are ranked by their probability in the topic; with 0, by how much
            likelier they are there than in the corpus.
        reference: Measure coherence in this corpus.
        model: Find the topics of this model, or of the one stored here, and train none.
        save: Store the model.
        sweeps: Of the Gibbs sampler through the corpus.
        passage_words: Cut documents into passages of about this length; 0 keeps them whole.
        min_count: Leave out rarer words; by default 5, and less in a small corpus.
        stopwords: Leave out these too, besides the language's function words.
        keep_function_words: And numbers and single letters.
        alpha, beta: The priors of a passage's topics and of a topic's words, which are then fitted
            to the corpus unless `fixed_priors`. Alpha is by default 5 / topics, up to 0.25.
        stem, layer, case_sensitive: As for `frequencies`.

    Returns:
        For `topics`: `topic`, its `share` of the words, `coherence` and `words`. With `by`: the
        fields, `topic`, `name`, `share`, its 95% interval from `low` to `high`, and `documents`.
        For `words`: `topic`, `term`, `probability`, `count`. For `documents`: `document`, its main
        `topic`, that one's `name` and `share`, then `topic_1` and so on. For `passages`: `topic`,
        `document`, `position`, `share`, `text`.
    """
    require_choice("table", show, SHOWN)
    require_at_least(1, words=words, passages=passages, topic=topic)
    require_at_least(0, seed=seed)
    require_within(0, 1, relevance=relevance)
    fields = [field_of_documents(corpus, name) for name in dict.fromkeys(as_list(by))]
    if show != "topics" and (fields or reference is not None):
        raise ParameterError(f"by and reference go with the table of topics, not that of {show}")
    if save is not None:
        store.check_target(save, KIND)
    training: dict[str, Any] = {
        **{"topics": topics, "sweeps": sweeps, "passage_words": passage_words, "stem": stem},
        **{"min_count": min_count, "stopwords": stop_words(stopwords) or None, "layer": layer},
        **{"keep_function_words": keep_function_words, "case_sensitive": case_sensitive},
        **{"alpha": alpha, "beta": beta, "fixed_priors": fixed_priors},
    }
    analysis = _analysis(corpus, model, seed, training)
    if save is not None:
        analysis.model.save(save)
        log.info("Wrote %s.", save)
    if (topic or 0) > analysis.model.n_topics:
        raise ParameterError(f"there is no topic {topic}; they are 1 to {analysis.model.n_topics}")
    leading = analysis.model._leading(max(words, _COHERENT_WORDS), relevance)
    names = _joined(analysis.model, leading[:, :_NAME_WORDS])
    if fields:
        table = _by_group(corpus, analysis, fields, names)
    elif show == "topics":
        table = _summary(analysis, leading, words, reference)
    elif show == "words":
        table = _words(analysis.model, leading[:, :words])
    elif show == "passages":
        table = _typical(corpus, analysis, passages, topic)
    else:
        table = _documents(corpus, analysis, names, topic)
    if topic is not None and show != "documents":
        table = table.filter(topic=topic)
    return table.head(row_limit(top, table.height, "rows"))


def _analysis(
    corpus: Corpus, model: TopicModel | PathLike | None, seed: int, training: dict[str, Any]
) -> Analysis:
    if model is not None:
        usual = signature(analysed).parameters
        if unused := [name for name, value in training.items() if value != usual[name].default]:
            raise ParameterError(f"{unused[0]} is for training, and the model is trained already")
        model = model if isinstance(model, TopicModel) else load_topics(model)
        return kept(corpus, partial(model._applied, corpus, seed), model, seed)
    return kept(corpus, partial(analysed, corpus, seed=seed, **training), KIND, seed, **training)


def _joined(model: TopicModel, leading: Positions) -> pl.Series:
    return pl.Series([", ".join(model.vocabulary.gather(own)) for own in leading])


def _summary(
    analysis: Analysis, leading: Positions, words: int, reference: Corpus | None
) -> pl.DataFrame:
    model, bags, by_passage = analysis
    if reference is not None:
        bags = model.preparation.in_vocabulary(reference, model.vocabulary)
    measured = leading[:, :_COHERENT_WORDS]
    means, occurs = coherence(bags, measured, model.vocabulary.len())
    sizes = by_passage.sum(axis=0, dtype=np.float64)
    table = pl.DataFrame(
        {
            "topic": np.arange(model.n_topics) + 1,
            "share": sizes / sizes.sum(),
            "coherence": pl.Series(means, nan_to_null=True),
            "words": _joined(model, leading[:, :words]),
        }
    )
    if occurs.all():
        return table
    absent = [model.vocabulary.gather(own[~has]) for own, has in zip(measured, occurs, strict=True)]
    lacking = listed(pl.concat(absent).unique(maintain_order=True).to_list())
    log.warning("Coherence leaves out the words that its corpus lacks: %s.", lacking)
    return table.with_columns(absent=pl.Series([", ".join(own) for own in absent]))


def _words(model: TopicModel, leading: Positions) -> pl.DataFrame:
    numbers, words = np.repeat(np.arange(model.n_topics), leading.shape[1]), leading.ravel()
    return pl.DataFrame(
        {
            "topic": numbers + 1,
            "term": model.vocabulary.gather(words),
            "probability": model.probabilities()[numbers, words],
            "count": model.counts[words, numbers].round().astype(np.int64),
        }
    )


def _shares(corpus: Corpus, analysis: Analysis) -> Floats:
    """Of each document's words, those in each topic; NaN if it has none that count."""
    firsts = run_offsets(analysis.bags.document_of)[:-1]
    sizes = np.add.reduceat(analysis.by_passage, firsts, dtype=np.float64)
    totals = sizes.sum(axis=1, keepdims=True)
    if (empty := np.flatnonzero(totals == 0)).size:
        log.warning(
            "No topics for %s with none of the model's words: %s.",
            counted(empty.size, "document"),
            listed(corpus.documents["document"].gather(empty).to_list()),
        )
    return sizes / np.where(totals > 0, totals, np.nan)


def _documents(
    corpus: Corpus, analysis: Analysis, names: pl.Series, topic: int | None
) -> pl.DataFrame:
    shares = _shares(corpus, analysis)
    main = shares.argmax(axis=1)
    columns = {f"topic_{k}": own for k, own in enumerate(shares.T, 1)}
    table = pl.DataFrame(
        {"topic": main + 1, "name": names.gather(main), "share": shares.max(axis=1), **columns}
    )
    table = table.select(pl.when(pl.col("share").is_not_nan()).then(pl.all()))
    table = corpus.documents.select("document").hstack(table)
    if topic is None:
        return table
    table = table.select("document", "topic", "name", "share", own := f"topic_{topic}")
    return table.sort(own, descending=True, nulls_last=True, maintain_order=True)


def _typical(corpus: Corpus, analysis: Analysis, each: int, topic: int | None) -> pl.DataFrame:
    model, bags, by_passage = analysis
    chosen, lengths = [], bags.lengths
    numbers = np.arange(model.n_topics) if topic is None else np.array([topic - 1])
    for own in numbers:
        scores = by_passage[:, own] / (lengths + _DOUBT)
        some = np.flatnonzero((scores >= np.sort(scores)[-each:][0]) & (scores > 0))
        chosen.append(some[np.argsort(-scores[some], kind="stable")[:each]])
    rows, numbers = np.concatenate(chosen), np.repeat(numbers, [own.size for own in chosen])
    documents, starts = bags.document_of[rows], bags.cuts[rows]
    stops = np.minimum(bags.cuts[rows + 1], starts + _LONGEST_PASSAGE)
    dots = pl.Series(np.where(stops < bags.cuts[rows + 1], " …", ""), dtype=pl.String)
    return pl.DataFrame(
        {
            "topic": numbers + 1,
            "document": corpus.documents["document"].gather(documents),
            "position": starts - corpus.document_offsets[documents],
            "share": by_passage[rows, numbers] / lengths[rows],
            "text": passages(corpus, starts, stops) + dots,
        }
    )


def _by_group(
    corpus: Corpus, analysis: Analysis, fields: list[pl.Series], names: pl.Series
) -> pl.DataFrame:
    """The document is the unit: each has the same weight, and the interval is Student's."""
    from scipy.special import stdtrit

    shares = _shares(corpus, analysis)
    taken = ["topic", "name", "share", "low", "high", "documents"]
    keys = pl.DataFrame(own.alias(own.name + "_group" * (own.name in taken)) for own in fields)
    cells = keys[np.repeat(np.arange(keys.height), names.len())].with_columns(
        topic=np.tile(np.arange(names.len()) + 1, keys.height), share=shares.ravel()
    )
    share = pl.col("share")
    table = (
        cells.filter(share.is_not_nan())
        .group_by(*keys.columns, "topic")
        .agg(share.implode(), documents=pl.len().cast(pl.Int64))
        .sort(*keys.columns, "topic", nulls_last=True)
        .with_columns(share.list.mean(), low=share.list.std() / pl.col("documents").sqrt())
    )
    half = pl.col("low") * stdtrit(np.maximum(table["documents"].to_numpy() - 1, 1), 0.975)
    return table.with_columns(
        name=names.gather(table["topic"] - 1),
        low=(share - half).clip(0, 1),
        high=(share + half).clip(0, 1),
    ).select(*keys.columns, *taken)
