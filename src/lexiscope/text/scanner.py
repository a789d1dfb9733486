"""Where tokens start and stop: one pass over UTF-8. `docs/tokens.md` gives the rules in words.

Every rule looks a bounded distance ahead of what it consumes, so the time is linear.
"""

import numpy as np

from lexiscope.runtime.arrays import Bytes, Ids, Keys
from lexiscope.runtime.kernels import helper, i64, inline, kernel, load_word, trailing_zeros
from lexiscope.text import characters as c
from lexiscope.text import lexicon as known
from lexiscope.text.blocks import TextBlock, TokenSpans
from lexiscope.text.characters import character_at, class_at, previous_start
from lexiscope.text.lexicon import roles_of

_SPACE, _NEWLINE, _RETURN, _PERIOD, _COMMA, _COLON, _SLASH, _HYPHEN = b" \n\r.,:/-"
_UNDERSCORE, _AMPERSAND, _AT, _HASH, _QUOTE, _LESS, _GREATER = b'_&@#"<>'
_LEFT, _RIGHT, _SEMICOLON, _EQUALS, _CAPITAL_I, _CAPITAL_D, _CAPITAL_P, _SMALL_S = b"();=IDPs"
_ESCAPE, _BRACKET, _ZERO, _SMALL_M = b"\x1b[0m"
_MIDDLE_DOT, _JOINER, _GERESH, _GERSHAYIM, _ALEF, _TAV = map(ord, "·\u200d׳״את")
_ARABIC_DECIMAL, _ARABIC_THOUSANDS = map(ord, "٫٬")

# Two shortcuts past the rules, by one byte. An entry of 1 holds for one kind of next byte only.
_MAY_CONTINUE = np.zeros(256, dtype=np.uint8)
"""Whether a word may go on over this byte: 1 unless a space follows, 2 always."""
_MAY_CONTINUE[list(b"'-_@,:/&\"")] = 1
_MAY_CONTINUE[_PERIOD] = _MAY_CONTINUE[0x80:] = 2
_STANDS_ALONE = np.zeros(256, dtype=np.uint8)
"""Whether this byte is a token, if another ASCII byte follows: 1 before a space, 2 always."""
_STANDS_ALONE[list(b".:;!?@#")] = 1
_STANDS_ALONE[list(b"\"$%&'()*+,-/<=>[\\]^_`{|}~")] = 2

_EACH_BYTE = 0x0101010101010101
_SPACES = np.uint64(_SPACE * _EACH_BYTE)
_HIGH_BITS = np.uint64(0x80 * _EACH_BYTE)
_TO_LOWER = np.uint64(0x20 * _EACH_BYTE)
_FROM_A = np.uint64((0x80 - ord("a")) * _EACH_BYTE)
_PAST_Z = np.uint64((0x7F - ord("z")) * _EACH_BYTE)


@inline
def _ascii_letters(data: Bytes, at: int) -> int:
    """How many of the next eight bytes are ASCII letters, found without a branch per byte."""
    word = load_word(data, at)
    lower = word | _TO_LOWER
    letters = (lower + _FROM_A) & ~(lower + _PAST_Z) & ~word
    return trailing_zeros(~letters & _HIGH_BITS) >> 3


@inline
def _letters_end(data: Bytes, at: int, classes: Bytes) -> int:
    """The end of a run of letters, digits and marks."""
    while True:
        while data[at] & 0xE0 == 0xC0:  # two bytes: Greek, Cyrillic, Hebrew, Arabic, accents
            if classes[(i64(data[at]) & 0x1F) << 6 | data[at + 1] & 0x3F] > c.MARK:
                return at
            at += 2
        run = 8
        while run == 8:
            run = _ascii_letters(data, at)
            at += run
        kind, width = class_at(data, at, classes)
        if kind > c.MARK:
            return at
        at += width


@helper
def _count_letters(data: Bytes, start: int, stop: int, classes: Bytes) -> int:
    """The characters in a span, marks aside, counted as far as 4."""
    count = 0
    while start < stop and count < 4:
        kind, width = class_at(data, start, classes)
        count += kind != c.MARK
        start += width
    return count


@helper
def _joins(data: Bytes, part: int, at: int, classes: Bytes) -> bool:
    """Whether the character at `at` ties the letters from `part` to those that follow it."""
    point, width = character_at(data, at)
    kind = classes[point]
    after, after_width = class_at(data, at + width, classes)
    if kind in (c.APOSTROPHE, c.HYPHEN) or point in (_UNDERSCORE, _AT):
        return True
    before_point = character_at(data, previous_start(data, at))[0]
    before = classes[before_point]
    if before == c.DIGIT and after == c.DIGIT:
        return point in (_PERIOD, _COMMA, _COLON, _SLASH, _ARABIC_DECIMAL, _ARABIC_THOUSANDS)
    if point == _PERIOD:
        if after == c.LOWER or data[_letters_end(data, at + 1, classes)] == _AT:
            return True
        letters = _count_letters(data, part, at, classes)
        if after != c.DIGIT and before != c.DIGIT and letters == 1:
            return True
        if after != c.UPPER or before == c.DIGIT:
            return False
        # A space is missing in "end.Start" and "end.I", but not in "Ph.D" or "AMAZON.COM".
        capitalised = class_at(data, at + 1 + after_width, classes)[0] == c.LOWER
        return not capitalised and (before == c.UPPER or letters == 2)
    if point == _AMPERSAND:
        return before == c.UPPER and after == c.UPPER
    if point in (_QUOTE, _GERESH, _GERSHAYIM):
        return _ALEF <= before_point <= _TAV and after == c.CASELESS
    return point == _MIDDLE_DOT


@helper
def _keeps_period(
    data: Bytes, start: int, part: int, at: int, classes: Bytes, lexicon: Keys
) -> bool:
    """Whether the word before this period is an abbreviation. `part` starts its last letters."""
    if data[at + 1] == _PERIOD and data[at + 2] == _PERIOD:
        return False
    following = at + 1
    following += data[following] == _RETURN
    following += data[following] in (_SPACE, _NEWLINE)
    after = class_at(data, following, classes)[0]
    roles = roles_of(lexicon, data, start, at)
    if roles & (known.TITLE | known.ABBREVIATION):
        return True
    if roles & known.BEFORE_NUMBER:
        return after == c.DIGIT
    first = class_at(data, part, classes)[0]
    if at - part > 6 or first > c.UPPER:
        return False
    letters = _count_letters(data, part, at, classes)
    if part > start:  # U.S. and B.Sc., but not amazon.de.
        dotted = data[part - 1] == _PERIOD and at - start <= 12
        return dotted and (letters == 1 or (letters <= 3 and first == c.UPPER))
    if letters > 1:
        return False
    if first == c.LOWER:
        return after in (c.LOWER, c.DIGIT, c.PAUSE)
    return data[start] != _CAPITAL_I or data[following + 1] == _PERIOD


@helper
def _address_end(data: Bytes, start: int, classes: Bytes) -> int:
    """The end of a web address, less the punctuation of the sentence around it."""
    at, end, depth = start, start, 0
    while True:
        point, width = character_at(data, at)
        kind = classes[point]
        depth += i64(kind == c.OPENING) - i64(kind == c.CLOSING)
        foreign = point >= 0x80 and kind > c.MARK
        if kind == c.SPACE or depth < 0 or foreign or point in (_QUOTE, _LESS, _GREATER):
            return end
        at += width
        if kind <= c.MARK or kind == c.CLOSING or point in (_SLASH, _EQUALS):
            end = at


@helper
def _word_end(data: Bytes, start: int, at: int, classes: Bytes, lexicon: Keys) -> int:
    """The end of the word from `start`, whose first run of letters stops at `at`."""
    part = start
    while True:
        point, width = character_at(data, at)
        kind = classes[point]
        following = at + width
        after, width = class_at(data, following, classes)
        while kind == c.INVISIBLE and after == c.INVISIBLE:
            following += width
            after, width = class_at(data, following, classes)
        if point == _COLON and data[at + 1] == _SLASH and data[at + 2] == _SLASH:
            return _address_end(data, start, classes)
        if after <= c.DIGIT or (after == c.MARK and kind == c.INVISIBLE):
            if point == _PERIOD and roles_of(lexicon, data, start, at) & known.WEB:
                return _address_end(data, start, classes)
            if kind == c.INVISIBLE or _joins(data, part, at, classes):
                part, at = following, _letters_end(data, following, classes)
                continue
        if point != _PERIOD or not _keeps_period(data, start, part, at, classes, lexicon):
            return at
        if after == c.APOSTROPHE and data[following + width] == _SMALL_S:  # B.Sc.'s
            return _letters_end(data, following + width, classes)
        if after != c.HYPHEN or class_at(data, following + width, classes)[0] > c.DIGIT:
            return following
        part = following + width  # U.S.-led
        at = _letters_end(data, part, classes)


@helper
def _emoticon_end(data: Bytes, start: int, classes: Bytes) -> int:
    """The end of a face such as :-) here, or `start` if there is none."""
    at = start + 1 + (data[start + 1] == _HYPHEN)
    mouth = data[at]
    if mouth not in (_LEFT, _RIGHT, _CAPITAL_D, _CAPITAL_P):
        return start
    while data[at] == mouth:
        at += 1
    return at if class_at(data, at, classes)[0] > c.MARK else start


@helper
def _colour_code_end(data: Bytes, start: int) -> int:
    """The end of a terminal's colour code, as logs have them, or of its first byte alone."""
    at = start + 2
    while data[start + 1] == _BRACKET and _ZERO <= data[at] <= _SEMICOLON:
        at += 1
    return at + 1 if data[start + 1] == _BRACKET and data[at] == _SMALL_M else start + 1


@helper
def _other_end(data: Bytes, start: int, classes: Bytes, lexicon: Keys) -> int:
    """The end of a token that starts with neither a letter nor a digit."""
    point, width = character_at(data, start)
    kind = classes[point]
    at = start + width
    after, width = class_at(data, at, classes)
    if kind == c.UNSPACED:
        while after in (c.UNSPACED, c.MARK):
            at += width
            after, width = class_at(data, at, classes)
        return at
    if data[start - 1] <= _SPACE:
        tag = point in (_AT, _HASH) and after <= c.CASELESS
        if tag or (point == _PERIOD and after == c.DIGIT):
            return _word_end(data, start, _letters_end(data, at, classes), classes, lexicon)
        if point in (_COLON, _SEMICOLON):
            at = max(at, _emoticon_end(data, start, classes))
    if kind == c.FLAG and after == c.FLAG:
        at += width
    alone = kind in (c.EMOJI, c.FLAG, c.OPENING, c.CLOSING) or point == _QUOTE
    repeats = not alone and (point < 0x80 or kind in (c.DASH, c.ELLIPSIS, c.FULL_STOP))
    while True:
        next_point, width = character_at(data, at)
        after = classes[next_point]
        if kind == c.EMOJI and next_point == _JOINER:
            joined, joined_width = class_at(data, at + width, classes)
            at += width + (joined_width if joined == c.EMOJI else 0)
        elif after == c.MARK or (repeats and next_point == point) or kind == after == c.EXCLAMATION:
            at += width
        else:
            return at


@kernel
def _scan(data: Bytes, classes: Bytes, lexicon: Keys, starts: Ids, stops: Ids) -> tuple[int, bool]:
    """Fill in the tokens. Gives their number, and whether any is a run of a spaceless script."""
    count, at, unspaced = 0, 0, False
    size = data.size - 16
    while at < size:
        kind, width = class_at(data, at, classes)
        if kind <= c.DIGIT:
            stop = _letters_end(data, at, classes)
            if _MAY_CONTINUE[data[stop]] >> (data[stop + 1] <= _SPACE):
                stop = _word_end(data, at, stop, classes, lexicon)
        elif kind in (c.SPACE, c.INVISIBLE):
            at = _colour_code_end(data, at) if data[at] == _ESCAPE else at + width
            at += trailing_zeros(load_word(data, at) ^ _SPACES) >> 3
            continue
        elif _STANDS_ALONE[data[at]] >> (data[at + 1] > _SPACE) and (
            data[at] != data[at + 1] < 0x80
        ):
            stop = at + 1
        else:
            stop = _other_end(data, at, classes, lexicon)
            unspaced |= kind == c.UNSPACED
        starts[count], stops[count] = at, stop
        count += 1
        at = stop + (data[stop] == _SPACE)
    return count, unspaced


def scan(block: TextBlock) -> TokenSpans:
    """The tokens of a block by Lexiscope's own rules."""
    starts, stops = np.empty((2, block.data.size), dtype=np.int32)
    count, unspaced = _scan(block.data, c.character_classes(), known.lexicon(), starts, stops)
    spans = TokenSpans(starts[:count], stops[:count])
    if unspaced:
        from lexiscope.text.unspaced import split_unspaced

        return split_unspaced(block, spans)
    return spans
