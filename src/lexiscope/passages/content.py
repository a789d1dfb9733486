"""What the three analyses of passages share: content words, sentences and paragraphs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Folding
from lexiscope.corpus.passages import passages
from lexiscope.corpus.terms import MASKED, Terms, types_among
from lexiscope.errors import require_choice
from lexiscope.formats.reading import from_texts
from lexiscope.runtime.arrays import Ids, Mask, Positions, containing, run_offsets
from lexiscope.runtime.notes import log
from lexiscope.text.normalizing import normalized, stemmed
from lexiscope.text.stopwords import stop_language, stop_languages, stop_list

ENGLISH, NO_LANGUAGE = "english", "none"
_SAMPLE, _ENOUGH_TO_TELL = 50_000, 200
_LEAST_FUNCTION_WORDS = 0.2
_SURELY_ENGLISH = 0.35
"""English stop words make up half of English, and under a quarter of its neighbours."""
_COMMON_FORMS = """become became, bring brought, build built, buy bought, catch caught, come came,
    feel felt, get got gotten, give gave given, go went gone, hear heard, hold held, keep kept,
    know knew known, lead led, lose lost, make made, mean meant, meet met, pay paid, run ran,
    say said, see saw seen, sell sold, send sent, sit sat, speak spoke spoken, spend spent,
    stand stood, take took taken, tell told, think thought, understand understood, win won,
    write wrote written, child children, man men, woman women"""
_WORDS_TOO = {"abode", "art", "bit", "bore", "bound", "elder", "leaves", "rose", "wilt", "wound"}
_LINE_END = r"(\r\n|[\n\r\u0085\u2028])"


@cache
def function_words(language: str) -> frozenset[str]:
    return frozenset(() if language == NO_LANGUAGE else stop_list(language))


def language_of(corpus: Corpus, given: str | None) -> str:
    """The language that was given, or else the one whose stop words cover most of the text."""
    if given is not None:
        languages = {**stop_languages(), NO_LANGUAGE: NO_LANGUAGE}
        if given.lower() not in languages:
            require_choice("language", given, sorted(set(languages.values())))
        return languages[given.lower()]
    words = corpus.layers["word"]
    sample = words.ids[:: corpus.n_tokens // _SAMPLE + 1]
    counts = np.bincount(sample, minlength=words.n_types) * words.is_word
    types = np.flatnonzero(counts)
    found, counts = normalized(words.spellings(types), case_sensitive=False), counts[types]
    is_english = found.is_in(list(function_words(ENGLISH))).to_numpy()
    if counts[is_english].sum() >= _SURELY_ENGLISH * max(int(counts.sum()), 1):
        return ENGLISH
    term_of_type, terms = Folding.of(found)
    language = stop_language(terms, np.bincount(term_of_type, counts).astype(np.int64), most=None)
    if language is None:
        log.info("No stop list fits this text, so all its words count; --language names one.")
    elif language != ENGLISH:
        log.info("Took the language to be %s.", language.title())
    return language or NO_LANGUAGE


def language_within(part: Corpus, usual: str) -> str:
    """That of its corpus, unless a part is long enough to show that it has another."""
    if part.n_tokens < _ENOUGH_TO_TELL:
        return usual
    terms = content_terms(part, usual)
    ids = terms.layer.ids[:_SAMPLE]
    is_function_word = terms.term_of_type[ids[terms.layer.is_word[ids]]] == MASKED
    fits = is_function_word.sum() >= _LEAST_FUNCTION_WORDS * is_function_word.size
    return usual if fits else language_of(part, None)


@cache
def _irregular_forms() -> dict[str, str]:
    """So that "who wrote" finds "written by". The lemmatizer's list lacks the commonest verbs."""
    listing = files("lexiscope").joinpath("annotation", "irregular.txt").read_text("utf-8")
    entries = [*re.findall(r"[a-z]+(?: [a-z]+)+", listing), *_COMMON_FORMS.split(",")]
    return {
        form: lemma
        for lemma, *forms in map(str.split, entries)
        for form in forms
        if form not in _WORDS_TOO
    }


def stems_of(words: pl.Series, language: str) -> pl.Series:
    """Snowball's stems, where it has the language; elsewhere the words as they are."""
    import snowballstemmer

    if language == ENGLISH:
        words = words.replace(_irregular_forms())
    return stemmed(words, language) if language in snowballstemmer.algorithms() else words


def content_terms(corpus: Corpus, language: str, also: frozenset[str] = frozenset()) -> Terms:
    """The stems of a corpus, with its punctuation masked, and its stop words but for `also`."""
    words = corpus.layers["word"]
    term_of_type, terms = words.folding(case_sensitive=False)
    stem_of_term, stems = words.derived(
        ("stems", language), lambda: Folding.of(stems_of(terms, language))
    )

    def masked() -> Ids:
        counted = words.is_word & ~types_among(words, function_words(language) - also)
        return np.where(counted, stem_of_term[term_of_type], MASKED)

    ids = words.derived(("content", language, also), masked)
    return Terms(corpus, words, stems, ids, mask_by_word=False)


def content_words(texts: Sequence[str] | pl.Series, language: str) -> list[dict[str, str]]:
    """For each of some queries, the stems of its content words, each with the word as typed."""
    corpus = from_texts(texts)
    terms = content_terms(corpus, language)
    ids = terms.at(slice(None))
    kept = np.flatnonzero(ids != MASKED)
    stems, words = terms.vocabulary.gather(ids[kept]), terms.layer.values().gather(kept)
    pairs = list(zip(stems.to_list(), words.to_list(), strict=True))
    return [dict(pairs[a:b]) for a, b in pairwise(kept.searchsorted(corpus.document_offsets))]


@dataclass(frozen=True)
class Sentences:
    """Those of a corpus that have tokens."""

    corpus: Corpus
    offsets: Positions
    """The first token of each, then the number of tokens."""
    firsts: Positions
    """The first sentence of each document, then the number of sentences."""

    @classmethod
    def of(cls, corpus: Corpus) -> "Sentences":
        offsets = corpus.sentence_offsets[run_offsets(corpus.sentence_offsets)[:-1]]
        return cls(corpus, offsets, np.searchsorted(offsets, corpus.document_offsets))

    def __len__(self) -> int:
        return self.offsets.size - 1

    def texts(self, numbers: Positions) -> pl.Series:
        return passages(self.corpus, self.offsets[numbers], self.offsets[numbers + 1])

    def places(self, numbers: Positions) -> dict[str, pl.Series]:
        """The `document` of each, and its `position` there, in tokens from 0."""
        documents = containing(self.firsts, numbers)
        positions = self.offsets[numbers] - self.corpus.document_offsets[documents]
        return {
            "document": self.corpus.documents["document"].gather(documents),
            "position": pl.Series(positions),
        }

    def open_paragraphs(self) -> Mask:
        """Whether each is the first of its document, or follows an empty line."""
        spacing = self.corpus.spacing
        is_break = spacing.derived(
            "paragraph",
            lambda: (
                spacing.vocabulary.str.replace_all(_LINE_END, "\n")
                .str.contains(r"\n[^\n]*\n|[\u2029\f]")
                .to_numpy()
            ),
        )
        opens = np.append(is_break.take(spacing.ids.take(self.offsets[:-1])), True)
        opens[self.firsts] = True
        return opens[:-1]
