"""Part-of-speech taggers, for any language and tagset."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.tagging.evaluation import confusion as confusion
    from lexiscope.tagging.inspection import probabilities as probabilities
    from lexiscope.tagging.inspection import rules as rules
    from lexiscope.tagging.inspection import transducer as transducer
    from lexiscope.tagging.tagger import Tagger as Tagger
    from lexiscope.tagging.training import load as load
    from lexiscope.tagging.training import train as train

_HOMES = {
    "evaluation": ["confusion"],
    "inspection": ["probabilities", "rules", "transducer"],
    "tagger": ["Tagger"],
    "training": ["load", "train"],
}
lazy.export(__name__, _HOMES)
