"""Random sentences of a grammar."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice

from lexiscope.errors import InputError, require_at_least
from lexiscope.parsing.grammars.rules import Rule, Symbol, Word, by_left, fewest_words

_STEPS_A_WORD, _TRIES = 200, 1000


def random_sentences(
    rules: Sequence[Rule], start: str, max_words: int, seed: int
) -> Iterator[list[str] | None]:
    """Without end; None for a try that went round in circles."""
    require_at_least(0, seed=seed)
    require_at_least(1, max_words=max_words)
    fewest, rng = fewest_words(rules), random.Random(seed)
    if fewest.get(start, max_words + 1) > max_words:
        raise InputError(f"the grammar has no sentence of {max_words} words or fewer")
    ending = by_left(rule for rule in rules if all(part in fewest for part in rule.right))
    extra = {
        rule: sum(map(fewest.__getitem__, rule.right)) - fewest[left]
        for left, own in ending.items()
        for rule in own
    }
    while True:
        words, spare = [], max_words - fewest[start]
        goals: list[Symbol] = [start]
        for step in count():
            if isinstance(symbol := goals.pop(), Word):
                words.append(symbol.text)
            else:
                fits = [rule for rule in ending[symbol] if extra[rule] <= spare]
                (rule,) = rng.choices(fits, [rule.probability for rule in fits])
                goals += reversed(rule.right)
                spare -= extra[rule]
            if not goals or step > _STEPS_A_WORD * (max_words - spare + 1):
                break
        yield None if goals else words


def first(
    stream: Iterator[list[str] | None], number: int, is_good: Callable[[Sequence[str]], bool]
) -> list[str]:
    require_at_least(0, sentences=number)
    found = []
    for _ in range(number):
        good = (words for words in islice(stream, _TRIES) if words is not None and is_good(words))
        if (words := next(good, None)) is None:
            raise InputError(f"{_TRIES:,} tries gave no sentence; a lower --max-words may help")
        found.append(" ".join(words))
    return found
