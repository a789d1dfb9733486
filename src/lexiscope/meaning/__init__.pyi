from .clustering import with_clusters as with_clusters
from .groups import agreement as agreement
from .senses.examples import read_examples as read_examples
from .senses.model import SenseModel as SenseModel
from .senses.model import load_senses as load_senses
from .senses.sorting import train_senses as train_senses
from .word_vectors import WordVectors as WordVectors
from .word_vectors import vectors as vectors
