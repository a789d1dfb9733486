"""Parallel texts: alignment of sentences and words, bilingual concordances, and translation."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.translation.aligner import Aligner as Aligner
    from lexiscope.translation.aligner import load_aligner as load_aligner
    from lexiscope.translation.bilingual import concordance as concordance
    from lexiscope.translation.bilingual import dictionary as dictionary
    from lexiscope.translation.files import read_pairs as read_pairs
    from lexiscope.translation.files import write_pairs as write_pairs
    from lexiscope.translation.phrases import phrase_table as phrase_table
    from lexiscope.translation.phrases import write_moses as write_moses
    from lexiscope.translation.rendering import parallel_corpus as parallel_corpus
    from lexiscope.translation.scoring import score_beads as score_beads
    from lexiscope.translation.scoring import score_links as score_links
    from lexiscope.translation.sentences import align_sentences as align_sentences
    from lexiscope.translation.translating import score_translations as score_translations
    from lexiscope.translation.translator import Translator as Translator
    from lexiscope.translation.translator import load_translator as load_translator
    from lexiscope.translation.translator import train_translator as train_translator
    from lexiscope.translation.words import align_words as align_words
    from lexiscope.translation.words import train_aligner as train_aligner

_HOMES = {
    "aligner": ["Aligner", "load_aligner"],
    "bilingual": ["concordance", "dictionary"],
    "files": ["read_pairs", "write_pairs"],
    "phrases": ["phrase_table", "write_moses"],
    "rendering": ["parallel_corpus"],
    "scoring": ["score_beads", "score_links"],
    "sentences": ["align_sentences"],
    "translating": ["score_translations"],
    "translator": ["Translator", "load_translator", "train_translator"],
    "words": ["align_words", "train_aligner"],
}
lazy.export(__name__, _HOMES)
