"""Part-of-speech taggers, chunkers and finders of entities, for any language and tagset."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.tagging.chunk_rules import chunk as chunk
    from lexiscope.tagging.entity_relations import relations as relations
    from lexiscope.tagging.evaluation import confusion as confusion
    from lexiscope.tagging.inspection import probabilities as probabilities
    from lexiscope.tagging.inspection import rules as rules
    from lexiscope.tagging.inspection import transducer as transducer
    from lexiscope.tagging.pipeline import Pipeline as Pipeline
    from lexiscope.tagging.span_tables import spans as spans
    from lexiscope.tagging.tagger import Tagger as Tagger
    from lexiscope.tagging.training import load as load
    from lexiscope.tagging.training import train as train
    from lexiscope.tagging.training import train_chunker as train_chunker
    from lexiscope.tagging.training import train_entities as train_entities
    from lexiscope.tagging.training import train_pipeline as train_pipeline

_HOMES = {
    "chunk_rules": ["chunk"],
    "entity_relations": ["relations"],
    "evaluation": ["confusion"],
    "inspection": ["probabilities", "rules", "transducer"],
    "tagger": ["Tagger"],
    "training": ["load", "train", "train_chunker", "train_entities", "train_pipeline"],
    "pipeline": ["Pipeline"],
    "span_tables": ["spans"],
}
lazy.export(__name__, _HOMES)
