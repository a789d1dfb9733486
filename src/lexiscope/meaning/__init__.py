"""What is alike: documents, words, and the uses of one word. `similar`, `cluster` and `senses` are
at the top of the package."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.meaning.clustering import with_clusters as with_clusters
    from lexiscope.meaning.groups import agreement as agreement
    from lexiscope.meaning.senses.examples import read_examples as read_examples
    from lexiscope.meaning.senses.model import SenseModel as SenseModel
    from lexiscope.meaning.senses.model import load_senses as load_senses
    from lexiscope.meaning.senses.sorting import train_senses as train_senses
    from lexiscope.meaning.word_vectors import WordVectors as WordVectors
    from lexiscope.meaning.word_vectors import vectors as vectors

lazy.export(
    __name__,
    {
        "clustering": ["with_clusters"],
        "senses.examples": ["read_examples"],
        "groups": ["agreement"],
        "senses.model": ["SenseModel", "load_senses"],
        "senses.sorting": ["train_senses"],
        "word_vectors": ["WordVectors", "vectors"],
    },
)
