"""Pipelines from a treebank, the one for English, and scores for any model that annotates."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.annotation.evaluation import confusion as confusion
    from lexiscope.annotation.models import load as load
    from lexiscope.annotation.pipeline import Pipeline as Pipeline
    from lexiscope.annotation.pipeline import train_parser as train_parser
    from lexiscope.annotation.pipeline import train_pipeline as train_pipeline

_HOMES = {
    "evaluation": ["confusion"],
    "models": ["load"],
    "pipeline": ["Pipeline", "train_parser", "train_pipeline"],
}
lazy.export(__name__, _HOMES)
