from .checking import rewrite as rewrite
from .speller import Speller as Speller
