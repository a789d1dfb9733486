"""What is alike: documents, words, and the uses of one word. `similar`, `cluster` and `senses` are
at the top of the package."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.meaning.clustering import with_clusters as with_clusters
    from lexiscope.meaning.groups import agreement as agreement
    from lexiscope.meaning.word_vectors import WordVectors as WordVectors
    from lexiscope.meaning.word_vectors import vectors as vectors

lazy.export(
    __name__,
    {
        "clustering": ["with_clusters"],
        "groups": ["agreement"],
        "word_vectors": ["WordVectors", "vectors"],
    },
)
