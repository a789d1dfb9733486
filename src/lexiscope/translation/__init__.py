"""Parallel texts: alignment of sentences and words, bilingual concordances, and translation."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.translation.files import read_pairs as read_pairs
    from lexiscope.translation.files import write_pairs as write_pairs
    from lexiscope.translation.renderings.sides import parallel_corpus as parallel_corpus
    from lexiscope.translation.renderings.tables import concordance as concordance
    from lexiscope.translation.renderings.tables import dictionary as dictionary
    from lexiscope.translation.scoring import score_beads as score_beads
    from lexiscope.translation.scoring import score_links as score_links
    from lexiscope.translation.sentences.aligning import align_sentences as align_sentences
    from lexiscope.translation.translator.phrases import phrase_table as phrase_table
    from lexiscope.translation.translator.phrases import write_moses as write_moses
    from lexiscope.translation.translator.training import Translator as Translator
    from lexiscope.translation.translator.training import load_translator as load_translator
    from lexiscope.translation.translator.training import train_translator as train_translator
    from lexiscope.translation.translator.translating import (
        score_translations as score_translations,
    )
    from lexiscope.translation.words.aligner import Aligner as Aligner
    from lexiscope.translation.words.aligner import load_aligner as load_aligner
    from lexiscope.translation.words.aligning import align_words as align_words
    from lexiscope.translation.words.aligning import train_aligner as train_aligner

_HOMES = {
    "words.aligner": ["Aligner", "load_aligner"],
    "renderings.tables": ["concordance", "dictionary"],
    "files": ["read_pairs", "write_pairs"],
    "translator.phrases": ["phrase_table", "write_moses"],
    "renderings.sides": ["parallel_corpus"],
    "scoring": ["score_beads", "score_links"],
    "sentences.aligning": ["align_sentences"],
    "translator.translating": ["score_translations"],
    "translator.training": ["Translator", "load_translator", "train_translator"],
    "words.aligning": ["align_words", "train_aligner"],
}
lazy.export(__name__, _HOMES)
