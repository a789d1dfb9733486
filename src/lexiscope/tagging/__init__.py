"""Part-of-speech taggers, chunkers and finders of entities, for any language and tagset."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.tagging.chunks.relations import relations as relations
    from lexiscope.tagging.chunks.rules import chunk as chunk
    from lexiscope.tagging.chunks.tables import spans as spans
    from lexiscope.tagging.chunks.tables import with_spans as with_spans
    from lexiscope.tagging.inspection import probabilities as probabilities
    from lexiscope.tagging.inspection import rules as rules
    from lexiscope.tagging.inspection import transducer as transducer
    from lexiscope.tagging.tagger import Tagger as Tagger
    from lexiscope.tagging.training import load as load
    from lexiscope.tagging.training import train as train
    from lexiscope.tagging.training import train_chunker as train_chunker
    from lexiscope.tagging.training import train_entities as train_entities

_HOMES = {
    "chunks.rules": ["chunk"],
    "chunks.relations": ["relations"],
    "inspection": ["probabilities", "rules", "transducer"],
    "chunks.tables": ["spans", "with_spans"],
    "tagger": ["Tagger"],
    "training": ["load", "train", "train_chunker", "train_entities"],
}
lazy.export(__name__, _HOMES)
