"""Words or n-grams by parts of a corpus, for analyses that need only sums over the parts."""

import numpy as np

from lexiscope.corpus.corpus import BLOCK_TOKENS
from lexiscope.corpus.terms import Terms
from lexiscope.counts.ngrams import count_ngrams
from lexiscope.formulas.rates import Cells
from lexiscope.runtime.arrays import Ids, Positions, blocks
from lexiscope.runtime.spill import computed, parked
from lexiscope.runtime.threads import run_all


def count_cells(terms: Terms, n: int, offsets: Positions) -> tuple[list[Cells], list[Ids]]:
    """At least one piece of cells; and the term at each place of each item, for `Terms.spell`."""
    if n > 1:
        grams = count_ngrams(terms, n, offsets)
        items = np.repeat(np.arange(grams.counts.size), np.diff(grams.by_part.offsets))
        return [Cells(items, *grams.by_part[1:])], grams.columns
    from lexiscope.counts.combining import combined

    def of_block(block: tuple[int, int]) -> Cells:
        start, edges = offsets[block[0]], offsets[block[0] : block[1] + 1]
        ids = computed(
            edges[-1] - start, np.int32, lambda p: terms.at(slice(start + p.start, start + p.stop))
        )
        items, counts, sizes = combined(ids, terms.size, edges - start)
        parts = np.repeat(np.arange(*block, dtype=np.int32), sizes)
        return Cells(*map(parked, (items.copy(), parts, counts.copy())))

    # Each piece is summed into an array as long as the vocabulary, so it should be longer.
    pieces = blocks(offsets, max(4 * terms.size, BLOCK_TOKENS)) or [(0, 0)]
    return run_all(of_block, pieces, "Counting"), [np.arange(terms.size, dtype=np.int32)]
