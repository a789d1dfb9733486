"""Opening a model of any kind, and annotating with it."""

from collections.abc import Collection
from pathlib import Path

from lexiscope.annotation import english
from lexiscope.annotation.pipeline import Pipeline, stored_pipeline
from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import ParameterError
from lexiscope.runtime.cluster import Scheduler, with_resources
from lexiscope.runtime.files import PathLike
from lexiscope.tagging.tagger import Tagger
from lexiscope.tagging.training import PIPELINE, opened, stored_tagger

type Model = Tagger | Pipeline | PathLike


def load(path: PathLike) -> Tagger | Pipeline:
    """Open what `train` stored. `english`, unless a file has that name, is the pipeline that comes
    with Lexiscope."""
    if path == english.NAME and not Path(path).exists():
        return english.pipeline()
    with opened(path) as stored:
        return (stored_pipeline if stored.facts["method"] == PIPELINE else stored_tagger)(stored)


def as_pipeline(model: Model) -> Pipeline:
    loaded = model if isinstance(model, Tagger | Pipeline) else load(model)
    return loaded if isinstance(loaded, Pipeline) else Pipeline([loaded])


@with_resources
def annotate(
    corpus: Corpus,
    model: Model | None = None,
    *,
    layers: Collection[str] = (),
    scheduler: Scheduler = None,
) -> Corpus:
    """A new corpus with a model's layers added or replaced.

    A pipeline first splits the tokens of running text as its treebank does. Tokens that a file
    gave, and all sentences, stay as they are.

    Args:
        model: A model, or the folder that holds it. By default the English pipeline, which leaves
            out documents in other languages; as `english` it takes any.
        layers: Only these, of those that the model gives. For English `entity` is one more.
        scheduler: Work on this Dask cluster: its address, or a `Client`.
    """
    if not isinstance(corpus, Corpus):
        raise ParameterError(
            f"annotate takes a corpus, not a {type(corpus).__name__}: make one with "
            "from_texts([text]), or with read(path) for files"
        )
    names = [layers] if isinstance(layers, str) else list(layers)
    if model is None:
        return english.annotated(corpus, names)
    return as_pipeline(model).tag(corpus, names)
