"""Where sentences start. `docs/tokens.md` gives the rules in words.

What the rules need to know of a token is worked out once per type, as a set of traits.
"""

import numpy as np

from lexiscope.runtime.arrays import Bytes, Ids, Keys, Positions
from lexiscope.runtime.kernels import helper, i64, inline, kernel
from lexiscope.text import characters as c
from lexiscope.text.blocks import TextBlock, TokenSpans
from lexiscope.text.characters import class_at, previous_start
from lexiscope.text.interning import Interner
from lexiscope.text.lexicon import (
    FIRST_WORD,
    LEADS_ON,
    MONTH,
    SAYING,
    TITLE,
    lexicon,
    roles_of,
)

# Traits. The lowest eight bits are the lexicon's roles.
_LOWER, _UPPER, _CASELESS, _NUMBER, _SHORT, _LABEL, _PRONOUN_I = (1 << n for n in range(8, 15))
_PERIOD, _EXCLAMATION, _FULL_STOP, _ELLIPSIS, _SHORTENED = (1 << n for n in range(15, 20))
_PAUSE, _DASH, _QUOTE, _OPENING, _CLOSING, _FACE, _COLON = (1 << n for n in range(20, 27))
_WORD = _LOWER | _UPPER | _CASELESS | _NUMBER
_STOP = _PERIOD | _EXCLAMATION | _FULL_STOP | _ELLIPSIS | _SHORTENED | _FACE

_CLASS_TRAITS = np.zeros(c.SYMBOL + 1, dtype=np.int32)
for _class, _traits in {
    c.LOWER: _LOWER,
    c.UPPER: _UPPER,
    c.CASELESS: _CASELESS,
    c.UNSPACED: _CASELESS,
    c.DIGIT: _NUMBER,
    c.PERIOD: _PERIOD,
    c.EXCLAMATION: _EXCLAMATION,
    c.FULL_STOP: _FULL_STOP,
    c.ELLIPSIS: _ELLIPSIS,
    c.PAUSE: _PAUSE,
    c.DASH: _DASH,
    c.HYPHEN: _DASH,
    c.APOSTROPHE: _QUOTE,
    c.QUOTE: _QUOTE,
    c.OPENING_QUOTE: _QUOTE | _OPENING,
    c.OPENING: _OPENING,
    c.CLOSING: _CLOSING,
    c.EMOJI: _FACE,
}.items():
    _CLASS_TRAITS[_class] = _traits

_PARAGRAPH = 2
"""Line ends in a row that part two paragraphs."""
_SHORT_LINE, _LONG_LINE = 50, 130
"""Text wrapped to a width has lines between these lengths, so other line ends are meant."""
_NEWLINE, _RETURN, _FORM_FEED, _I, _V, _X, _COLON_BYTE = b"\n\r\fIVX:"
_LINE_SEPARATOR, _PARAGRAPH_SEPARATOR, _NEXT_LINE = 0x2028, 0x2029, 0x85


@inline
def _word_traits(text: Bytes, start: int, stop: int, classes: Bytes, words: Keys) -> int:
    traits = roles_of(words, text, start, stop) & ~TITLE
    if class_at(text, previous_start(text, stop), classes)[0] == c.PERIOD:
        return traits | _SHORTENED | roles_of(words, text, start, stop - 1) & TITLE
    short = stop - start <= (4 if text[start] < 0x80 else 8)  # about four letters
    traits |= _SHORT * short
    if text[start] in (_I, _V, _X):
        traits |= _LABEL
        for at in range(start, stop):
            traits &= ~(_LABEL * (text[at] not in (_I, _V, _X)))
    elif text[start] < 0x80 and classes[text[start]] == c.DIGIT:
        traits |= _LABEL * short
    if text[start] == _I and (stop - start == 1 or class_at(text, start + 1, classes)[0] > c.MARK):
        traits |= _PRONOUN_I
    return traits


@kernel
def _describe(text: Bytes, offsets: Positions, classes: Bytes, words: Keys, traits: Ids) -> None:
    for k in range(traits.size):
        start, stop = offsets[k], offsets[k + 1]
        first, width = class_at(text, start, classes)
        found = i64(_CLASS_TRAITS[first])
        if found & _WORD:
            found |= _word_traits(text, start, stop, classes, words)
        elif start + width == stop:
            found |= _COLON * (text[start] == _COLON_BYTE)
        else:
            second = class_at(text, start + width, classes)[0]
            if first == c.PERIOD:
                found = i64(_NUMBER if second == c.DIGIT else _ELLIPSIS)
            elif first == c.PAUSE and second != c.PAUSE:
                found = i64(_FACE)
        traits[k] = found


@kernel
def _count_breaks(text: Bytes, offsets: Positions, breaks: Ids) -> None:
    """For each kind of spacing: -1 if it is empty, or else the line ends in it."""
    for k in range(breaks.size):
        at, stop = offsets[k], offsets[k + 1]
        count = -1 if at == stop else 0
        while at < stop:
            point, width = c.character_at(text, at)
            at += width
            if point == _RETURN:
                count += at == stop or text[at] != _NEWLINE
            elif point in (_NEWLINE, _LINE_SEPARATOR, _NEXT_LINE):
                count += 1
            elif point in (_PARAGRAPH_SEPARATOR, _FORM_FEED):
                count += _PARAGRAPH
        breaks[k] = count


@helper
def _trails(traits: Ids, breaks: Ids, stop: int, at: int) -> bool:
    """Whether the token at `at` still belongs to the sentence that `stop` may have ended."""
    own = traits[at]
    if own & (_CLOSING | _STOP & ~_SHORTENED):
        return breaks[at] <= 0
    if own & _DASH:  # as in "It was so.--He left."
        return breaks[at] < 0 and not traits[stop] & _SHORTENED
    if not own & _QUOTE:
        return False
    touches_before = breaks[at] < 0
    if at + 1 < traits.size and breaks[at + 1] < 0 and traits[at + 1] & (_WORD | _OPENING):
        return touches_before and not own & _OPENING
    return touches_before or (breaks[at] == 0 and not own & _OPENING and at == stop + 1)


@helper
def _names_speaker(traits: Ids, breaks: Ids, at: int) -> bool:
    """Whether these words go like `Tom asked.`, and do not lead to another quotation."""
    for verb in range(at + 1, min(at + 3, traits.size)):
        if traits[verb] & SAYING and breaks[verb] < _PARAGRAPH:
            goes_on = (
                verb + 2 < traits.size and max(breaks[verb + 1], breaks[verb + 2]) < _PARAGRAPH
            )
            return not (goes_on and traits[verb + 1] & _PAUSE and traits[verb + 2] & _QUOTE)
        if not traits[verb] & _UPPER:
            break
    return False


@helper
def _ends_sentence(traits: Ids, breaks: Ids, first: int, stop: int, at: int) -> bool:
    """Whether the mark at `stop` ends the sentence from `first`; `at` is the token to come."""
    mark, enclosed = traits[stop], traits[at - 1] & (_QUOTE | _CLOSING) != 0
    if traits[at] & _PAUSE or mark & TITLE:
        return False
    word = at
    while word < min(at + 3, traits.size - 1) and not traits[word] & _WORD:
        if breaks[word + 1] >= _PARAGRAPH:
            break
        word += 1
    coming = traits[word]
    if mark & _FULL_STOP:
        return not (enclosed and coming & LEADS_ON)
    if breaks[at] < 0 and (word > at or not coming & (_UPPER | _CASELESS)):
        return False
    if mark & _SHORTENED:
        return coming & FIRST_WORD != 0 and stop > first
    if mark & (_ELLIPSIS | _FACE):
        return coming & _UPPER != 0 and not coming & _PRONOUN_I and stop > first
    before = traits[stop - 1] if stop > first else 0
    if mark & _PERIOD and before & _LABEL:
        numbers_item = stop == first + 1 or (before & _NUMBER and traits[stop - 2] & _COLON)
        if numbers_item or (before & _NUMBER and coming & (MONTH | _LOWER)):
            return False
    elif mark & _PERIOD and before & _SHORT and coming & _NUMBER:
        return not before & _UPPER
    if not coming & _LOWER:
        return not (enclosed and mark & _EXCLAMATION and _names_speaker(traits, breaks, at))
    if enclosed or word > at:
        return False
    # A small letter starts a sentence where the writer uses no capitals, or after a full word.
    return traits[first] & _LOWER != 0 or (mark & _PERIOD != 0 and not before & _SHORT)


@helper
def _width(data: Bytes, start: int, stop: int) -> int:
    """About how many columns some bytes fill, counted as far as a long line."""
    width = 0
    for at in range(start, stop):
        width += (data[at] & 0xC0 != 0x80) + (0xE3 <= data[at] <= 0xED)
        if width > _LONG_LINE:
            break
    return width


@kernel
def _look_up(table: Ids, ids: Ids, values: Ids) -> None:
    for at in range(ids.size):
        values[at] = table[np.uint32(ids[at])]


@kernel
def _split(data: Bytes, starts: Ids, stops: Ids, traits: Ids, breaks: Ids, begins: Ids) -> int:
    """List the tokens that begin a sentence, and give their number."""
    count, first, line, stop = 0, 0, 0, -1
    for at in range(traits.size):
        if (stop < 0) & (breaks[at] <= 0) & (traits[at] & _STOP == 0):
            continue
        if breaks[at] >= _PARAGRAPH:
            first, line, stop = at, at, -1
        elif stop >= 0:
            if _trails(traits, breaks, stop, at):
                if traits[at] & (_PERIOD | _EXCLAMATION) and traits[stop] & ~_EXCLAMATION:
                    spaced_dots = traits[at] & traits[stop] & _PERIOD and breaks[at] == 0
                    traits[at] = _ELLIPSIS if spaced_dots else traits[at]
                    stop = at
                continue
            if _ends_sentence(traits, breaks, first, stop, at):
                first = at
            stop = -1
        elif (
            breaks[at] == 1
            and not traits[at] & (_LOWER | _PAUSE | _CLOSING)
            and not traits[at - 1] & (LEADS_ON | _PAUSE | _DASH | _OPENING)
        ):
            width = _width(data, starts[line], stops[at - 1])
            heading = first >= line and width + _width(data, starts[at], stops[at]) < _SHORT_LINE
            if heading or width > _LONG_LINE:
                first = at
        if first == at:
            begins[count] = at
            count += 1
        if breaks[at] > 0:
            line = at
        if traits[at] & _STOP:
            stop = at
    return count


def sentence_starts(
    block: TextBlock,
    spans: TokenSpans,
    words: tuple[Ids, Interner],
    spacing: tuple[Ids, Interner],
    piece_starts: Positions,
) -> Positions:
    """The first token of each sentence, given the ids of the tokens and of the gaps before them."""
    (word_ids, types), (gap_ids, gaps) = words, spacing
    traits, breaks = np.empty(types.size, dtype=np.int32), np.empty(gaps.size, dtype=np.int32)
    _describe(types.text, types.offsets, c.character_classes(), lexicon(), traits)
    _count_breaks(gaps.text, gaps.offsets, breaks)
    token_traits, token_breaks, begins = np.empty((3, word_ids.size), dtype=np.int32)
    _look_up(traits, word_ids, token_traits)
    _look_up(breaks, gap_ids, token_breaks)
    token_breaks[piece_starts[piece_starts < word_ids.size]] = _PARAGRAPH
    return begins[: _split(block.data, *spans, token_traits, token_breaks, begins)].astype(np.int64)
