"""How often the keyword test finds something where there is nothing, and what was planted.

Documents are dealt at random to two sides, so no word truly differs. The test gets their counts
directly. `python -m benchmarks.calibration SOURCE...` does the same with other corpora.
"""

import sys
from functools import cache

import numpy as np

import lexiscope as ls
from benchmarks import inputs
from lexiscope.corpus.terms import Terms
from lexiscope.formulas import association
from lexiscope.formulas.document_keyness import DocumentTest
from lexiscope.formulas.keyness import Contrast, chi_square_p
from lexiscope.formulas.multiple_tests import benjamini_hochberg
from lexiscope.formulas.rates import Cells, CellTable, Rates

SEED = 1964
"""Choose the test's constants with other seeds, so that these tables stay a fair check."""
ALPHA, MIN_COUNT, FACTOR = 0.05, 5, 3
SIZES = [(6, 6), (8, 8), (15, 15), (50, 50), (250, 250), (29, 471), (471, 29)]
CUTS = {"Whole texts": 1, "Target's cut to 1/2": 2, "To 1/5": 5, "To 1/10": 10, "To 1/50": 50}
BANDS = [(10, 100), (100, 1_000), (1_000, 1_000_000)]
"""Of the planted words, per million."""
WORDS_PER_WAY = 3
NULL_SPLITS = 400
SHORTEST_CHAPTER = 500


def thinned(counts, _expected, rng):
    return rng.binomial(counts, 1 / FACTOR)


def multiplied(counts, _expected, rng):
    return counts + rng.poisson((FACTOR - 1) * counts)


def added_to_all(counts, expected, rng):
    return counts + rng.poisson((FACTOR - 1) * expected)


def added_to_half(counts, expected, rng):
    return counts + rng.poisson(2 * (FACTOR - 1) * expected) * (rng.random(counts.size) < 0.5)


WAYS = [thinned, multiplied, added_to_all, added_to_half]


class Texts:
    """Documents as arrays of term ids."""

    def __init__(self, documents):
        self.documents = [words for words in documents if words.size]
        self.counted = [np.unique(words, return_counts=True) for words in self.documents]
        counts = np.bincount(np.concatenate(self.documents))
        self.rates = counts / counts.sum()

    @classmethod
    def of(cls, corpus, chapters=False):
        terms = Terms.of(corpus)
        ids, edges = terms.at(slice(0, corpus.n_tokens)), corpus.document_offsets[1:-1]
        if chapters:
            edges = np.union1d(edges, np.flatnonzero(ids == terms.vocabulary.index_of("chapter")))
        pieces = (piece[piece >= 0] for piece in np.split(ids, edges))
        return cls([words for words in pieces if not chapters or words.size >= SHORTEST_CHAPTER])

    def split(self, sizes, cut, rng):
        drawn = rng.choice(len(self.documents), sum(sizes), replace=False)
        return [self._side(drawn[: sizes[0]], cut, rng), self._side(drawn[sizes[0] :], 1, rng)]

    def _side(self, drawn, cut, rng):
        counted = [self.counted[k] if cut == 1 else self._excerpt(k, cut, rng) for k in drawn]
        items, counts = map(np.concatenate, zip(*counted, strict=True))
        parts = np.repeat(np.arange(drawn.size), [terms.size for terms, _ in counted])
        lengths = np.bincount(parts, counts).astype(np.int64)
        return CellTable([Cells(items, parts, counts)], self.rates.size, lengths)

    def _excerpt(self, k, cut, rng):
        """It starts anywhere and wraps around, since openings do have words of their own."""
        words = self.documents[k]
        places = rng.integers(words.size) + np.arange(max(words.size // cut, 1))
        return np.unique(words.take(places, mode="wrap"), return_counts=True)

    def plant(self, sides, rng):
        """The sides with differences planted in each band and way, and the words that have them."""
        bands = [(self.rates >= low / 1e6) & (self.rates < high / 1e6) for low, high in BANDS]
        per_band = WORDS_PER_WAY * len(WAYS)
        words = np.concatenate(
            [rng.choice(np.flatnonzero(band), per_band, replace=False) for band in bands]
        )
        ways, side_of = np.arange(words.size) % len(WAYS), rng.integers(2, size=words.size)
        changed = [
            self._changed(side, words[side_of == k], ways[side_of == k], rng)
            for k, side in enumerate(sides)
        ]
        return changed, words

    def _changed(self, side, words, ways, rng):
        [cells] = side.pieces
        kept = ~np.isin(cells.items, words)
        pieces, chosen = [[column[kept] for column in cells]], Cells(*(c[~kept] for c in cells))
        for word, way in zip(words, ways, strict=True):
            counts = np.zeros_like(side.sizes)
            counts[chosen.parts[chosen.items == word]] = chosen.counts[chosen.items == word]
            counts = WAYS[way](counts, self.rates[word] * side.sizes, rng)
            parts = np.flatnonzero(counts)
            pieces.append([np.full(parts.size, word), parts, counts[parts]])
        cells = Cells(*map(np.concatenate, zip(*pieces, strict=True)))
        return CellTable([cells], side.n_items, side.sizes)


def default(contrast):
    return DocumentTest(contrast).adjusted.p_values


def log_likelihood(contrast):
    return benjamini_hochberg(chi_square_p(association.log_likelihood(contrast.table)))


def keywords(sides, test=default):
    items = np.flatnonzero(sides[0].sums("v") + sides[1].sums("v") >= MIN_COUNT)
    return items[test(Contrast(*(Rates.of(side, items) for side in sides))) <= ALPHA]


@cache
def corpora():
    return {
        "Brown": Texts.of(ls.read(inputs.DATA / "brown.zip", input_format="tagged")),
        "State of the Union": Texts.of(ls.read(inputs.DATA / "speeches/state_of_the_union.zip")),
        "Film reviews": Texts.of(ls.read(inputs.DATA / "classification/movie_reviews.zip")),
        "Chapters of novels": Texts.of(ls.read(inputs.NOVELS), chapters=True),
        "Linux manuals": Texts.of(ls.read(inputs.manuals("tenfold"))),
    }


def designs(texts_by_name):
    """Each corpus at each size that it allows, with the first cells of its row."""
    for name, texts in (texts_by_name or corpora()).items():
        for sizes in SIZES:
            if sum(sizes) <= len(texts.documents):
                yield texts, sizes, {"Corpus": name, "Texts": "{} against {}".format(*sizes)}


def false_alarms(texts_by_name=None):
    for texts, sizes, row in designs(texts_by_name):
        rng = np.random.default_rng(SEED)
        for heading, cut in CUTS.items():
            found = [keywords(texts.split(sizes, cut, rng)).size for _ in range(NULL_SPLITS)]
            row[heading] = f"{np.count_nonzero(found) / NULL_SPLITS:.1%}"
        found = [keywords(texts.split(sizes, 1, rng), log_likelihood).size for _ in range(11)]
        yield row | {"Log-likelihood: median keywords": f"{np.median(found):,.0f}"}


def power(texts_by_name=None, test=default):
    for texts, sizes, row in designs(texts_by_name):
        rng, splits = np.random.default_rng(SEED), 60 if sum(sizes) < 100 else 20
        for heading, cut in CUTS.items():
            recall, false_share = [], []
            for _ in range(splits):
                sides, planted = texts.plant(texts.split(sizes, cut, rng), rng)
                is_true = np.isin(keywords(sides, test), planted)
                recall.append(is_true.sum() / planted.size)
                false_share.append((~is_true).sum() / max(is_true.size, 1))
            row[heading] = f"{np.mean(recall):.0%} ({np.mean(false_share):.1%})"
        yield row


TABLES = {"calibration": false_alarms, "power": power}

if __name__ == "__main__":
    from benchmarks.__main__ import markdown

    given = {source: Texts.of(ls.read(source)) for source in sys.argv[1:]}
    print(*(markdown(list(table(given))) for table in TABLES.values()), sep="\n")
