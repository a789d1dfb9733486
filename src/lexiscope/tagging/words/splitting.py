"""Splitting our tokens into words as a treebank does: don't, l'homme, well-known, du.

A token's plan is a digit for each character, as in `cuts`; or, if its words do not spell it, the
words, each after a tab. The empty plan keeps it whole.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Folding, Layer
from lexiscope.corpus.multiword import WRITTEN
from lexiscope.corpus.passages import passages
from lexiscope.corpus.views import view
from lexiscope.formats.reading import from_texts
from lexiscope.learn import perceptron
from lexiscope.runtime.arrays import Learned, Positions, containing, narrowest, offsets_of, ranges
from lexiscope.runtime.store import Part, Store
from lexiscope.tagging.methods.perceptron_tagger import PerceptronTagger
from lexiscope.tagging.tagger import tag_ids_of
from lexiscope.tagging.words import cuts
from lexiscope.tagging.words.character_spans import character_spans
from lexiscope.tagging.words.cuts import NEW_TOKEN, NEW_WORD
from lexiscope.text.normalizing import normalized

_LETTERS = r"^[\p{L}\p{M}]*$"
_PRODUCTIVE = 0.02
"""The share of words of letters alone that a treebank must split for new ones to be split too."""
_DOUBTFUL_SHARE, _ENOUGH = 0.05, 5
_LONGEST = 60


def is_running_text(corpus: Corpus) -> bool:
    """Whether our own rules cut the tokens, and nothing depends on them yet."""
    own = corpus.settings
    given = own.get("tokenizer") or own.get("token_pattern") or own.get("words_split")
    return (
        own.get("input_format") == "text"
        and not given
        and corpus.layers.keys() <= {"word", "speaker"}
    )


def _plans(treebank: Corpus, ours: Corpus) -> Iterator[tuple[int, str]]:
    """Our tokens that the treebank has as several words, each with its plan."""
    gold, own = character_spans(treebank, ours)
    firsts, lasts = np.searchsorted(gold.starts, [own.starts, own.stops])
    fits = (lasts - firsts > 1) & np.isin(own.starts, gold.starts) & np.isin(own.stops, gold.stops)
    words, tokens = treebank.layers["word"].values().to_list(), ours.layers["word"].values()
    for at in np.flatnonzero(fits).tolist():
        parts, starts = words[firsts[at] : lasts[at]], gold.starts[firsts[at] : lasts[at]]
        if "".join(parts) == tokens[at]:
            kinds = [0, *np.where(np.diff(starts), NEW_TOKEN, NEW_WORD)]
            digits = (str(k).ljust(len(part), "0") for k, part in zip(kinds, parts, strict=True))
            yield at, "".join(digits)
        elif starts[0] == starts[-1]:
            yield at, "".join(f"\t{part.lower()}" for part in parts)


def _words(token: str, plan: str) -> Iterator[tuple[str, str]]:
    """Each word of a token, with its value in the layer of multiword tokens."""
    if plan[0] == "\t":
        first, *rest = plan.split("\t")[1:]
        yield first.capitalize() if token[0].isupper() else first, f"{len(rest) + 1} {token}"
        yield from ((word, "") for word in rest)
        return
    for piece in re.finditer(f".[^{NEW_TOKEN}]*", plan):
        start, stop = piece.span()
        edges = [start, *(k for k in range(start + 1, stop) if plan[k] != "0"), stop]
        for a, b in pairwise(edges):
            is_first = a == start and b < stop
            yield token[a:b], f"{len(edges) - 1} {token[start:stop]}" if is_first else ""


@dataclass(frozen=True)
class Splitter:
    cutter: Learned
    productive: bool
    memory: pl.DataFrame
    """The `plan` of each `term` that the cutter gets wrong, or that is `doubtful`: split in some
    contexts only."""
    chooser: PerceptronTagger | None

    @classmethod
    def train(cls, treebank: Corpus, seed: int) -> "Splitter | None":
        """None if the treebank splits none of our tokens."""
        bounds = treebank.sentence_offsets
        ours = from_texts(passages(treebank, bounds[:-1], bounds[1:]))
        plans, words = dict(_plans(treebank, ours)), ours.layers["word"]
        term_of_type, terms = words.folding(case_sensitive=False)
        ids, is_letters = term_of_type[words.ids], terms.str.contains(_LETTERS).to_numpy()
        split = np.isin(np.arange(terms.len()), ids[list(plans)])
        productive = bool((split & is_letters).sum() > _PRODUCTIVE * is_letters.sum())
        votes: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for at, plan in plans.items():
            if productive or not is_letters[ids[at]] or str(NEW_TOKEN) not in plan:  # or a typo
                votes[int(ids[at])][plan] += 1
        if not votes:
            return None
        counts, wanted, doubtful = np.bincount(ids), [""] * terms.len(), np.zeros(terms.len(), bool)
        for term, own in votes.items():
            (plan, n), whole = own.most_common(1)[0], counts[term] - own.total()
            doubtful[term] = min(n, whole) >= max(_ENOUGH, _DOUBTFUL_SHARE * counts[term])
            is_typo = is_letters[term] and not productive and plan.isdigit() and n < _ENOUGH
            wanted[term] = plan if (n > whole and not is_typo) or doubtful[term] else ""
        table = pl.DataFrame({"term": terms, "plan": wanted, "doubtful": doubtful})
        taught = table.filter(productive | ~is_letters)
        digits = "".join(
            plan if len(plan) == len(term) and plan.isdigit() else "0" * len(term)
            for term, plan, _ in taught.rows()
        )
        labels = np.frombuffer(digits.encode(), np.uint8).astype(np.int32) - ord("0")
        bare = cls(cuts.learn(taught["term"], labels, seed), productive, table.clear(), None)
        memory = table.filter((bare._guesses(terms) != table["plan"]) | table["doubtful"])
        is_split = np.isin(np.arange(ids.size), list(plans)).astype(np.int32)
        gold = np.where(doubtful[ids], is_split, -1)
        chooser = PerceptronTagger.train(ours, gold, 2, 8, seed) if doubtful.any() else None
        return replace(bare, memory=memory, chooser=chooser)

    def _guesses(self, tokens: pl.Series) -> pl.Series:
        tried = tokens.str.len_chars().is_between(2, _LONGEST)
        places = (tried & (self.productive | ~tokens.str.contains(_LETTERS))).arg_true()
        found = cuts.find(self.cutter, tokens.gather(places))
        plans = pl.Series([plan if plan.strip("0") else "" for plan in found], dtype=pl.String)
        return pl.repeat("", tokens.len(), eager=True).scatter(places, plans)

    def split(self, corpus: Corpus) -> Corpus:
        """The same text, with words for tokens."""
        words = corpus.layers["word"]
        terms = normalized(words.vocabulary, case_sensitive=False).to_frame("term")
        table = terms.join(self.memory, on="term", how="left", maintain_order="left")
        known = table["plan"]
        is_as_long = known.str.len_chars() == words.vocabulary.str.len_chars()
        fits = ((known == "") | known.str.starts_with("\t") | is_as_long).fill_null(False)
        plans = known.zip_with(fits, self._guesses(words.vocabulary))
        at = np.flatnonzero((plans != "").to_numpy().take(words.ids))
        in_doubt = table["doubtful"].fill_null(False).to_numpy()[words.ids[at]]
        at = np.delete(at, np.flatnonzero(in_doubt)[self._kept_whole(corpus, at[in_doubt])])
        return _with_words(corpus, at, plans)

    def _kept_whole(self, corpus: Corpus, at: Positions) -> np.ndarray:
        if self.chooser is None or not at.size:
            return np.zeros(at.size, bool)
        bounds = corpus.sentence_offsets
        chosen = np.isin(np.arange(bounds.size - 1), containing(bounds, at))
        part = view(corpus, np.arange(corpus.n_documents), chosen)
        places = np.searchsorted(ranges(bounds[:-1][chosen], bounds[1:][chosen]), at)
        return tag_ids_of(self.chooser, part, 2)[places] == 0

    def parts(self) -> dict[str, Part]:
        chooser = self.chooser.parts() if self.chooser else {}
        own: dict[str, Part] = {"memory": self.memory, "productive": np.array([self.productive])}
        return {**perceptron.as_parts(self.cutter), **own} | {
            f"chooser.{k}": part for k, part in chooser.items()
        }

    @classmethod
    def load(cls, stored: Store) -> "Splitter":
        memory, chooser = stored.table("memory"), None
        if memory["doubtful"].any():
            chooser = PerceptronTagger.load(stored.within("chooser.", {}), 2)
        cutter = perceptron.stored_weights(stored, cuts.N_CUTS)
        return cls(cutter, bool(stored.array("productive")[0]), memory, chooser)


def _with_words(corpus: Corpus, at: Positions, plans: pl.Series) -> Corpus:
    """The corpus with the tokens `at` split by the plans of their types."""
    layer = corpus.layers["word"]
    types, which = np.unique(layer.ids[at], return_inverse=True)
    own = plans.gather(types)
    each = [list(_words(*pair)) for pair in zip(layer.vocabulary.gather(types), own, strict=True)]
    offsets = offsets_of(np.array([len(words) for words in each], np.int64))
    sizes, parts = np.diff(offsets)[which], ranges(offsets[which], offsets[which + 1])
    added = offsets_of(sizes - 1)
    places = ranges(at + added[:-1], at + added[:-1] + sizes)
    repeated = np.repeat(at, sizes - 1)

    def widened(old: Layer, values: list[str], chosen: Positions, new: Positions) -> Layer:
        id_of, vocabulary = Folding.of(
            pl.concat([old.vocabulary, pl.Series(values, dtype=pl.String)])
        )
        id_of = id_of.astype(narrowest(vocabulary.len()))
        ids = id_of.take(np.insert(old.ids, repeated, old.ids[repeated]))
        ids[chosen] = id_of[old.vocabulary.len() + new]
        return Layer(ids, vocabulary)

    spelt, written = ([word[k] for words in each for word in words] for k in range(2))
    layers = {
        name: widened(old, [], at[:0], at[:0])
        for name, old in corpus.layers.items()
        if name != "word"
    }
    later = parts != np.repeat(offsets[which], sizes)
    apart = np.repeat(own.str.starts_with("\t").to_numpy()[which], sizes)[later]
    nothing = Layer(np.zeros(corpus.n_tokens, np.uint8), pl.Series([""]))
    bounds = corpus.sentence_offsets
    return replace(
        corpus,
        layers={"word": widened(layer, spelt, places, parts).used(), **layers},
        spacing=widened(corpus.spacing, ["", " "], places[later], apart.astype(np.int64)),
        verbatim={WRITTEN: widened(nothing, written, places, parts)},
        sentence_offsets=bounds + added[np.searchsorted(at, bounds)],
        settings={**corpus.settings, "words_split": True},
    )
