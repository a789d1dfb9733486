"""Word boundaries in Chinese, Japanese, Thai, Lao, Khmer and Burmese, from ICU's dictionaries."""

import numpy as np
from icu4py.breakers import WordBreaker

from lexiscope.runtime.arrays import offsets_of, ranges
from lexiscope.text.blocks import TextBlock, TokenSpans
from lexiscope.text.characters import UNSPACED, character_classes

_NEWLINE = ord("\n")


def split_unspaced(block: TextBlock, spans: TokenSpans) -> TokenSpans:
    """Cut into words each token that is a run of a script written without spaces."""
    characters = np.frombuffer(block.decode(0, block.data.size).encode("utf-32-le"), "<u4")
    first_bytes = np.flatnonzero(block.data & 0xC0 != 0x80)
    starts, stops = np.searchsorted(first_bytes, spans)
    is_run = character_classes()[characters[starts]] == UNSPACED

    # One call for the block: the runs, each with a line break after it, which ICU never crosses.
    taken = ranges(starts[is_run], stops[is_run] + 1)
    runs = characters[taken]
    runs[np.cumsum(stops[is_run] + 1 - starts[is_run]) - 1] = _NEWLINE
    breaker = WordBreaker(runs.tobytes().decode("utf-32-le"), "und")
    edges = offsets_of(np.fromiter(map(len, breaker), np.int64))  # ICU's own are in UTF-16 units
    words = np.column_stack([edges[:-1], edges[1:]])
    words = first_bytes[taken[words[runs[words[:, 0]] != _NEWLINE]]]

    return TokenSpans(
        np.sort(np.concatenate([spans.starts[~is_run], words[:, 0]])).astype(np.int32),
        np.sort(np.concatenate([spans.stops[~is_run], words[:, 1]])).astype(np.int32),
    )
