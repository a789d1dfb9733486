"""Tags, morphological features and lemmas from one treebank, as one model."""

from dataclasses import dataclass, replace

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.runtime import store
from lexiscope.runtime.files import PathLike
from lexiscope.tagging.lemmas import Lemmatizer
from lexiscope.tagging.tagger import KIND, Tagger

PIPELINE = "pipeline"
TAG_LAYERS = ("upos", "xpos", "feats")


@dataclass(frozen=True, eq=False, repr=False)
class Pipeline:
    """Taggers and a lemmatizer. Get one from `lexiscope.tagging.train_pipeline` or `load`."""

    taggers: list[Tagger]
    lemmatizer: Lemmatizer | None

    def __repr__(self) -> str:
        return f"<Pipeline: {', '.join(self.layers)}>"

    @property
    def layers(self) -> list[str]:
        return [tagger.settings["layer"] for tagger in self.taggers] + ["lemma"] * bool(
            self.lemmatizer
        )

    def tag(self, corpus: Corpus) -> Corpus:
        """The corpus with the pipeline's layers added or replaced; tokens and sentences stay."""
        for tagger in self.taggers:
            corpus = tagger.tag(corpus)
        if self.lemmatizer is None:
            return corpus
        return replace(corpus, layers={**corpus.layers, "lemma": self.lemmatizer.layer(corpus)})

    def evaluate(self, gold: Corpus) -> pl.DataFrame:
        """As `lexiscope.evaluate`."""
        from lexiscope.tagging.evaluation import evaluate

        return evaluate(self, gold)

    def save(self, path: PathLike) -> None:
        """Store the pipeline in a folder."""
        parts = {
            f"{tagger.settings['layer']}.{name}": part
            for tagger in self.taggers
            for name, part in tagger.parts().items()
        }
        if self.lemmatizer:
            parts["edits"] = self.lemmatizer.table()
        facts = {
            "method": PIPELINE,
            "taggers": [tagger.settings for tagger in self.taggers],
            "lemmas_by": self.lemmatizer.tag_layers if self.lemmatizer else None,
        }
        store.save(path, KIND, facts, parts)
