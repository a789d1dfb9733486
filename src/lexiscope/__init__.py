"""Lexiscope: the statistics of language.

Read texts once into a `Corpus`, then ask questions of it. Every table is a `polars.DataFrame`.

>>> import lexiscope as ls
>>> corpus = ls.from_texts(["The owl saw the cat.", "The cat left."])
>>> ls.frequencies(corpus, top=2).select("term", "count", "documents").rows()
[('the', 3, 2), ('cat', 2, 2)]
"""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

__version__ = "0.1.0"

if TYPE_CHECKING:
    from lexiscope import annotation as annotation
    from lexiscope import coding as coding
    from lexiscope import documents as documents
    from lexiscope import lm as lm
    from lexiscope import meaning as meaning
    from lexiscope import parsing as parsing
    from lexiscope import passages as passages
    from lexiscope import plots as plots
    from lexiscope import spelling as spelling
    from lexiscope import stats as stats
    from lexiscope import tagging as tagging
    from lexiscope import translation as translation
    from lexiscope.annotation.evaluation import evaluate as evaluate
    from lexiscope.annotation.models import annotate as annotate
    from lexiscope.coding.ciphers import decipher as decipher
    from lexiscope.coding.compression import compress as compress
    from lexiscope.coding.compression import decompress as decompress
    from lexiscope.corpus.corpus import Corpus as Corpus
    from lexiscope.corpus.joining import join as join
    from lexiscope.counts.matrix import matrix as matrix
    from lexiscope.documents.authorship import attribute as attribute
    from lexiscope.documents.classification import classify as classify
    from lexiscope.documents.topic_tables import topics as topics
    from lexiscope.errors import InputError as InputError
    from lexiscope.errors import LexiscopeError as LexiscopeError
    from lexiscope.errors import ParameterError as ParameterError
    from lexiscope.formats.converting import convert as convert
    from lexiscope.formats.indexing import index as index
    from lexiscope.formats.reading import from_texts as from_texts
    from lexiscope.formats.reading import read as read
    from lexiscope.formats.tables.frequency_lists import read_frequency_list as read_frequency_list
    from lexiscope.formats.tables.writing import write_table as write_table
    from lexiscope.formulas.explanation import Explanation as Explanation
    from lexiscope.lexis.collocations import collocation_lines as collocation_lines
    from lexiscope.lexis.collocations import collocations as collocations
    from lexiscope.lexis.collocations import explain_collocation as explain_collocation
    from lexiscope.lexis.collocations import offsets as offsets
    from lexiscope.lexis.concordance import concordance as concordance
    from lexiscope.lexis.conditional import ambiguity as ambiguity
    from lexiscope.lexis.conditional import conditional as conditional
    from lexiscope.lexis.dispersion import dispersion as dispersion
    from lexiscope.lexis.diversity import diversity as diversity
    from lexiscope.lexis.frequencies import crosstab as crosstab
    from lexiscope.lexis.frequencies import frequencies as frequencies
    from lexiscope.lexis.frequencies import spectrum as spectrum
    from lexiscope.lexis.hits import hits as hits
    from lexiscope.lexis.keywords import explain_keyword as explain_keyword
    from lexiscope.lexis.keywords import keyword_lines as keyword_lines
    from lexiscope.lexis.keywords import keywords as keywords
    from lexiscope.lexis.laws import growth as growth
    from lexiscope.lexis.laws import zipf as zipf
    from lexiscope.lexis.marking import marked_text as marked_text
    from lexiscope.lexis.overview import info as info
    from lexiscope.lexis.overview import lengths as lengths
    from lexiscope.lexis.overview import tokenize as tokenize
    from lexiscope.meaning.clustering import cluster as cluster
    from lexiscope.meaning.senses.sorting import senses as senses
    from lexiscope.meaning.similarity import similar as similar
    from lexiscope.parsing.dependency.clauses import triples as triples
    from lexiscope.parsing.sketches import sketch as sketch
    from lexiscope.parsing.sketches import sketch_lines as sketch_lines
    from lexiscope.passages.answers import ask as ask
    from lexiscope.passages.segmentation import segment as segment
    from lexiscope.passages.summaries import summarize as summarize
    from lexiscope.query.spans import time_limit as time_limit
    from lexiscope.reporting.demo import demo as demo
    from lexiscope.reporting.report import report as report
    from lexiscope.spelling.checking import spell as spell
    from lexiscope.translation.translator.translating import translate as translate
    from lexiscope.web.serving import serve as serve

_HOMES = {
    "annotation.evaluation": ["evaluate"],
    "annotation.models": ["annotate"],
    "coding.ciphers": ["decipher"],
    "coding.compression": ["compress", "decompress"],
    "corpus.corpus": ["Corpus"],
    "corpus.joining": ["join"],
    "counts.matrix": ["matrix"],
    "documents.authorship": ["attribute"],
    "documents.classification": ["classify"],
    "documents.topic_tables": ["topics"],
    "meaning.similarity": ["similar"],
    "meaning.clustering": ["cluster"],
    "meaning.senses.sorting": ["senses"],
    "passages.summaries": ["summarize"],
    "passages.segmentation": ["segment"],
    "passages.answers": ["ask"],
    "translation.translator.translating": ["translate"],
    "errors": ["InputError", "LexiscopeError", "ParameterError"],
    "formats.converting": ["convert"],
    "formats.tables.frequency_lists": ["read_frequency_list"],
    "formats.indexing": ["index"],
    "formats.reading": ["from_texts", "read"],
    "formats.tables.writing": ["write_table"],
    "formulas.explanation": ["Explanation"],
    "lexis.collocations": ["collocation_lines", "collocations", "explain_collocation", "offsets"],
    "lexis.concordance": ["concordance"],
    "lexis.conditional": ["ambiguity", "conditional"],
    "lexis.dispersion": ["dispersion"],
    "lexis.diversity": ["diversity"],
    "lexis.frequencies": ["crosstab", "frequencies", "spectrum"],
    "lexis.hits": ["hits"],
    "lexis.keywords": ["explain_keyword", "keyword_lines", "keywords"],
    "lexis.laws": ["growth", "zipf"],
    "lexis.marking": ["marked_text"],
    "lexis.overview": ["info", "lengths", "tokenize"],
    "parsing.dependency.clauses": ["triples"],
    "parsing.sketches": ["sketch", "sketch_lines"],
    "query.spans": ["time_limit"],
    "reporting.demo": ["demo"],
    "reporting.report": ["report"],
    "spelling.checking": ["spell"],
    "web.serving": ["serve"],
}
lazy.export(
    __name__,
    _HOMES,
    [
        "annotation",
        "coding",
        "documents",
        "lm",
        "meaning",
        "parsing",
        "passages",
        "plots",
        "spelling",
        "stats",
        "tagging",
        "translation",
    ],
)
