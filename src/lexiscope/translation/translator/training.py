"""A phrase-based translator: how it is trained, and how it is stored."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from lexiscope.corpus.duplicates import near_duplicates
from lexiscope.errors import InputError, require_within
from lexiscope.formats.parallel.reading import Pairs, is_running_text, read_pairs
from lexiscope.learn.fingerprints import Fingerprints, parts_of
from lexiscope.lm.loading import as_ngram_model
from lexiscope.lm.model import LanguageModel
from lexiscope.lm.ngram_model import NgramModel, opened_trie, stored_trie
from lexiscope.lm.preparation import Preparation
from lexiscope.lm.training import check_order, train
from lexiscope.lm.vocabulary import MARKERS, Vocabulary
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Mask, Positions, ranges
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, log, quiet
from lexiscope.translation.bitext import Bitext, Links, Side, tokenized
from lexiscope.translation.translator import tokens
from lexiscope.translation.translator.decoding import FIRST_WEIGHTS, Decoder
from lexiscope.translation.translator.phrases import LONGEST_PHRASE, SCORES, scored_phrases, spelt
from lexiscope.translation.translator.search import MOST_DISTORTION
from lexiscope.translation.translator.tuning import tuned
from lexiscope.translation.words.aligning import default_links

TRANSLATOR = store.Kind("translator", 1, "train it again with `train translator`")
_OPTIONS = 20
"""How many translations of a phrase are kept."""
_LONGEST_PAIR, _LEAST_DEV, _MOST_DEV = 200, 50, 1000


@dataclass(frozen=True, repr=False)
class Translator:
    """Get one from `train_translator` or `load_translator`, and give it to `translate`."""

    phrases: pl.DataFrame
    """The likeliest translations of each phrase, with the columns of `phrase_table`."""
    lm: NgramModel
    weights: dict[str, float]
    max_phrase: int
    distortion_limit: int
    tokenize: bool
    spacing: tokens.Spacing
    fingerprints: Fingerprints | None = None

    def __repr__(self) -> str:
        return f"<Translator of {counted(self.phrases.height, 'phrase pair')}>"

    def save(self, path: PathLike) -> None:
        """Store the translator, with its language model, as a folder."""
        facts = {
            "weights": self.weights,
            "max_phrase": self.max_phrase,
            "distortion_limit": self.distortion_limit,
            "tokenize": self.tokenize,
            "spacing": self.spacing._asdict(),
            "lm": {
                "levels": self.lm.ngrams.trie.levels,
                "preparation": asdict(self.lm.preparation),
            },
        }
        words = self.lm.vocabulary.words.slice(len(MARKERS)).to_frame("word")
        parts = {
            "phrases": self.phrases,
            "lm.vocabulary": words,
            **stored_trie("lm", self.lm.ngrams),
            **parts_of(self.fingerprints),
        }
        store.save(path, TRANSLATOR, facts, parts)


def load_translator(path: PathLike) -> Translator:
    """Open a translator that `train translator` or `Translator.save` stored."""
    stored = store.Store(path, TRANSLATOR)
    try:
        facts, words = stored.facts, Vocabulary(stored.table("lm.vocabulary")["word"])
        ngrams = opened_trie(stored, "lm", facts["lm"]["levels"], words.size)
        _check_limits(facts["max_phrase"], facts["distortion_limit"])
        weights = {name: float(facts["weights"][name]) for name in FIRST_WEIGHTS}
        if not np.abs(list(weights.values())).sum() < 1e9:
            raise ValueError
        return Translator(
            stored.table("phrases").select("source", "target", *SCORES, "count"),
            NgramModel(ngrams, words, Preparation(**facts["lm"]["preparation"]), {}),
            weights,
            *(int(facts["max_phrase"]), int(facts["distortion_limit"]), bool(facts["tokenize"])),
            tokens.Spacing(**facts["spacing"]),
            Fingerprints.from_store(stored),
        )
    except (KeyError, TypeError, ValueError, IndexError, pl.exceptions.PolarsError) as error:
        raise stored.damaged("its parts do not agree with its header") from error


def _check_limits(max_phrase: int, distortion_limit: int) -> None:
    require_within(1, LONGEST_PHRASE, max_phrase=max_phrase)
    require_within(0, MOST_DISTORTION, distortion_limit=distortion_limit)


def train_translator(
    pairs: Pairs,
    output: PathLike | None = None,
    *,
    dev: Pairs | None = None,
    lm: LanguageModel | PathLike | None = None,
    order: int = 4,
    max_phrase: int = 5,
    distortion_limit: int = 6,
    no_tuning: bool = False,
    languages: str | Sequence[str] = (),
    encoding: str | None = None,
) -> Translator:
    """Align the pairs, extract their phrases, model their targets and tune the weights.

    It is for study and for small domains, and far behind neural translation. Running text is cut
    into tokens and its translations are spaced again; tokenised text is taken as it is.

    Args:
        pairs, languages, encoding: As for `read_pairs`.
        output: Store the translator in this folder too.
        dev: Pairs to tune on. By default up to 1,000 are held out for that, and then learnt too.
            Training pairs that are their near-duplicates are held out with them.
        lm: A language model of the target's words, in place of one of the pairs' targets. If it
            has seen the dev pairs, tuning does without it.
        order: Of the language model that is trained otherwise.
        max_phrase: The most tokens in a phrase.
        distortion_limit: The most source tokens between one phrase and the next; 0 keeps the order.
        no_tuning: Keep the first weights.
    """
    check_order(order)
    _check_limits(max_phrase, distortion_limit)
    if output is not None:
        store.check_target(output, TRANSLATOR)
    given = None if lm is None else as_ngram_model(lm, "used to translate")
    if given is not None and (given.preparation.unit, given.preparation.layer) != ("words", "word"):
        raise InputError("the language model must be one of words")
    table = read_pairs(pairs, languages=languages, encoding=encoding)
    size, tokenize = table.height, any(map(is_running_text, table))
    if dev is not None:
        table = pl.concat([table, read_pairs(dev, languages=languages, encoding=encoding)])
    (source, _), (target, is_glued) = (tokens.cut(own, tokenize=tokenize) for own in table)
    spacing = tokens.Spacing.of(target, is_glued) if tokenize else tokens.Spacing()
    whole = Bitext(tokens.lowered(source), tokens.truecased(target)).alignable(_LONGEST_PAIR)
    bitext = whole.select(np.arange(size))
    links = default_links(bitext)

    def parts(used: Mask, given: NgramModel | None) -> tuple[pl.DataFrame, NgramModel]:
        own = Bitext(*(side.emptied(~used) for side in bitext))
        kept = Links(*(column[used[links.pair]] for column in links))
        texts = own.target.select(np.flatnonzero(own.target.lengths)).texts()
        with quiet():
            model = given or train(tokenized(texts, tokenize=False), order=order)
        assert isinstance(model, NgramModel)
        return _likeliest(own, kept, max_phrase), model

    weights, is_used = dict(FIRST_WEIGHTS), bitext.source.lengths > 0
    held = _held_out(bitext) if dev is None else size + np.flatnonzero(whole.source.lengths[size:])
    if dev is not None and not held.size:
        raise InputError("the dev text has no pair with words on both sides")
    phrases, model = parts(is_used, given)
    is_apart = is_used if no_tuning else is_used & _unlike(whole.source, held)[:size]
    if not no_tuning and (not held.size or 2 * is_apart.sum() < is_used.sum()):
        cause = (
            "most pairs are copies of the dev pairs"
            if held.size
            else "there are too few pairs to hold some out"
        )
        log.info("The weights were not tuned, as %s.", cause)
    elif not no_tuning:
        fair = given
        if given is not None and _has_seen(given, whole.target.select(held)):
            log.info("The language model has seen the dev pairs, so tuning uses one that has not.")
            fair = None
        is_same = fair is given and np.array_equal(is_apart, is_used)
        learnt = (phrases, model) if is_same else parts(is_apart, fair)
        decoder = Decoder(*learnt, source.select(held), max_phrase)
        weights, first, best = tuned(decoder, whole.target.select(held), distortion_limit)
        log.info(
            "Tuning on %s took their BLEU from %.1f to %.1f.",
            counted(held.size, "pair"),
            100 * first,
            100 * best,
        )
    seen = Fingerprints.exact(whole.source.wording())
    translator = Translator(
        phrases, model, weights, max_phrase, distortion_limit, tokenize, spacing, seen
    )
    if output is not None:
        translator.save(output)
    return translator


def _held_out(bitext: Bitext) -> Positions:
    """Runs of pairs from all over the text. Single ones would be too like their neighbours."""
    usable = np.flatnonzero(bitext.source.lengths)
    wanted = min(usable.size // 10, _MOST_DEV)
    if wanted < _LEAST_DEV:
        return usable[:0]
    return np.concatenate([part[-(wanted // 5) :] for part in np.array_split(usable, 5)])


def _unlike(source: Side, held: Positions) -> Mask:
    """The pairs that are neither held out nor near-duplicates of those. Tuning on sentences that
    the phrase table has whole would teach it to trust long, rare phrases."""
    groups = near_duplicates(source.wording())
    return ~np.isin(groups, groups[held])


def _has_seen(model: NgramModel, sentences: Side) -> bool:
    """Whether it has nearly every n-gram of theirs at its full order, as new text never gives."""
    with quiet():
        orders = model.score(tokenized(sentences.texts(), tokenize=False), per="token")["order"]
    places = ranges(np.zeros_like(sentences.lengths), sentences.lengths + 1)
    if orders.len() != places.size:  # it cuts text into other tokens
        return False
    is_longest = orders.to_numpy() >= np.minimum(places + 2, model.ngrams.trie.order)
    return bool(is_longest.mean() > 0.98)


def _likeliest(bitext: Bitext, links: Links, longest: int) -> pl.DataFrame:
    phrases = scored_phrases(bitext, links, longest)
    merit = pl.col("count") * (pl.col("lexical_source") * pl.col("lexical_target")).pow(0.1)
    phrases = phrases.filter(merit.rank("ordinal", descending=True).over("source") <= _OPTIONS)
    return spelt(phrases, bitext).select("source", "target", *SCORES, "count")
