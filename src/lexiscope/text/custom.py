"""A user's own tokenizer in place of the scanner. Sentences are still found by our rules."""

import pkgutil
import threading
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from lexiscope.errors import InputError, ParameterError
from lexiscope.text.blocks import TextBlock, TokenSpans, byte_offsets
from lexiscope.text.expressions import Backtracking

type Tokenizer = Callable[[str], Iterable[str] | Iterable[tuple[int, int]]]
"""Takes a text and gives its tokens in order, as strings or as (start, stop) offsets."""

_one_at_a_time = threading.RLock()  # nothing says that a user's function is safe on two threads


def named_tokenizer(name: str) -> Tokenizer:
    """The function that `module:function` names."""
    try:
        tokenizer = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ParameterError(
            f"cannot load the tokenizer {name!r} ({error}); give it as module:function"
        ) from error
    if not callable(tokenizer):
        raise ParameterError(f"the tokenizer {name!r} is no function; give it as module:function")
    return tokenizer


def pattern_tokenizer(pattern: str) -> Tokenizer:
    """A tokenizer whose tokens are the matches of a regular expression."""
    return Backtracking(pattern, f"the token pattern {pattern[:200]!r}").spans


def scan_with(tokenizer: Tokenizer, block: TextBlock) -> TokenSpans:
    """The tokens of a block by a user's tokenizer."""
    found = []
    for start, stop in zip(block.starts.tolist(), block.stops.tolist(), strict=True):
        text = block.decode(start, stop)
        with _one_at_a_time:
            spans = np.array(list(_spans(text, tokenizer(text))), dtype=np.int64).reshape(-1, 2)
        found.append(start + byte_offsets(text)[spans])
    return TokenSpans(*np.ascontiguousarray(np.concatenate(found).T, dtype=np.int32))


def _spans(
    text: str, tokens: Iterable[str] | Iterable[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    done = 0
    for token in tokens:
        if isinstance(token, str):
            start = text.find(token, done)
            stop = start + len(token)
        else:
            start, stop = token
        if not done <= start <= stop <= len(text):
            raise InputError(
                f"the tokenizer gave {token!r}, which is not in the text from "
                f"{text[done : done + 40]!r} on; it must give unchanged slices, in order"
            )
        done = stop
        if text[start:stop].strip():
            yield start, stop
