"""Chomsky normal form, with each sentence's probability kept.

Long rules are cut first, so that taking out empty symbols at most triples them. Lange and Leiß
(2009), "To CNF or not to CNF?"; the probabilities as in Abney, McAllester and Pereira (1999).
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count

from lexiscope.errors import InputError
from lexiscope.parsing.grammars.rules import (
    Rule,
    Symbol,
    Word,
    by_left,
    fewest_words,
    merged,
    reached,
)
from lexiscope.parsing.tree import Child, Tree

MAX_RULES = 5_000_000
_NEW = re.compile(r".*<([0-9]{1,9})>")
_MOST_ROUNDS, _NEGLIGIBLE = 20_000, 1e-17


def old_symbol(name: str) -> str | None:
    return None if _NEW.fullmatch(name) else name


def _short(rules: Sequence[Rule], numbers: Iterator[int]) -> Iterator[Rule]:
    """Rules of at most two symbols, in which a word stands alone."""
    names: dict[tuple[Symbol, ...], str] = {}
    new: list[Rule] = []

    def named(stem: str, right: tuple[Symbol, ...]) -> str:
        if right not in names:
            names[right] = f"{stem}<{next(numbers)}>"
            new.append(Rule(names[right], right))
        return names[right]

    for left, right, probability in rules:
        if len(right) > 1:
            right = tuple(named("T", (own,)) if isinstance(own, Word) else own for own in right)
        while len(right) > 2:
            right = (*right[:-2], named(left, right[-2:]))
        yield Rule(left, right, probability)
    yield from new


def _chance_of_nothing(rules: Sequence[Rule], weighted: bool) -> defaultdict[Symbol, float]:
    """P(A ⇒ ε), the least solution of its equations; without probabilities, a half if it can."""
    nullable = {symbol for symbol, length in fewest_words(rules).items() if not length}
    chances = defaultdict[Symbol, float](float, {} if weighted else dict.fromkeys(nullable, 0.5))
    own = by_left(rule for rule in rules if nullable.issuperset(rule.right))
    for _ in range(_MOST_ROUNDS * weighted):
        before = dict(chances)
        for symbol, ways in own.items():
            total = sum(p * math.prod(chances[part] for part in right) for _, right, p in ways)
            chances[symbol] = min(total, 1)
        if chances == before:
            break
    return chances


def _without_empty(rules: Sequence[Rule], empty: defaultdict[Symbol, float]) -> Iterator[Rule]:
    """Each symbol now stands for its strings that are not empty."""
    for left, right, probability in rules:
        kept: list[tuple[tuple[Symbol, ...], float]] = [((), probability)]
        for part in right:
            options = ((part,), 1 - empty[part]), ((), empty[part])
            kept = [(done + more, p * q) for done, p in kept for more, q in options if q]
        yield from (
            Rule(left, own, p / (1 - empty[left])) for own, p in kept if own and empty[left] < 1
        )


def _useful(rules: Sequence[Rule], start: str) -> list[Rule]:
    ends = fewest_words(rules)
    own = by_left(rule for rule in rules if all(part in ends for part in rule.right))
    symbols = reached(start, lambda symbol: (part for rule in own[symbol] for part in rule.right))
    return [rule for symbol in symbols for rule in own[symbol]]


def _without_unary(rules: Sequence[Rule], weighted: bool) -> Iterator[Rule]:
    """A symbol takes the other rules of all that it can become, by any chain or cycle."""
    unary = by_left(
        rule for rule in rules if len(rule.right) == 1 and isinstance(rule.right[0], str)
    )
    other = by_left(
        rule for rule in rules if len(rule.right) > 1 or isinstance(rule.right[0], Word)
    )
    made = 0
    for left in dict.fromkeys(rule.left for rule in rules):
        chains: dict[Symbol, float] = dict.fromkeys(
            reached(left, lambda s: (r.right[0] for r in unary[s])), 1 - weighted
        )
        ends: dict[Symbol, float] = {left: 1}
        for _ in range(_MOST_ROUNDS * weighted):
            longer: defaultdict[Symbol, float] = defaultdict(float)
            for symbol, chance in ends.items():
                chains[symbol] += chance
                for _, (below,), probability in unary[symbol]:
                    longer[below] += chance * probability
            if not (ends := {own: p for own, p in longer.items() if p > _NEGLIGIBLE * chains[own]}):
                break
        for symbol, chance in chains.items():
            made = _within_limit(made + len(other[symbol]))
            yield from (Rule(left, right, chance * p) for _, right, p in other[symbol])


def _within_limit(size: int) -> int:
    if size > MAX_RULES:
        raise InputError(f"the new grammar would have over {MAX_RULES:,} rules")
    return size


def converted(rules: Sequence[Rule], start: str, weighted: bool) -> tuple[list[Rule], str]:
    taken = (int(found[1]) for rule in rules if (found := _NEW.fullmatch(rule.left)))
    numbers = count(max(taken, default=0) + 1)
    short = list(_short(rules, numbers))
    empty = _chance_of_nothing(short, weighted)
    filled = _useful(merged(_without_empty(short, empty)), start)
    normal = _useful(
        merged(rule for rule in _without_unary(filled, weighted) if rule.probability), start
    )
    if chance := empty[start]:  # only a start that no rule uses may be empty
        old, start = start, f"{start}<{next(numbers)}>"
        tops = [Rule(start, right, p * (1 - chance)) for left, right, p in normal if left == old]
        normal = _useful([*tops, Rule(start, (), chance if tops else 1), *normal], start)
    if not normal:
        raise InputError("the grammar has no sentences, as no use of its rules ever ends")
    return [rule if weighted else rule._replace(probability=1) for rule in normal], start


def unfolded(rules: Sequence[Rule], start: str) -> tuple[list[Rule], str]:
    """A new symbol that has several rules stays, since writing those out might never end."""
    n_rules = Counter(rule.left for rule in rules)
    short = {
        r.left: r.right
        for r in rules
        if not old_symbol(r.left) and n_rules[r.left] == 1 and r.left != start
    }
    longer, size = [], 0
    for left, right, probability in (rule for rule in rules if rule.left not in short):
        done, rest = list[Symbol](), list(reversed(right))
        while rest:
            part, size = rest.pop(), _within_limit(size + 1)
            if isinstance(part, str) and part in short:
                rest += reversed(short[part])
            else:
                done.append(part)
        longer.append(Rule(left, tuple(done), probability))
    return merged(longer), start


def restored(
    tree: Tree, start: str, likeliest: Callable[[str, Sequence[Child]], Tree | None]
) -> Tree:
    """Without the new symbols each phrase has the right children, but for empty ones and chains
    between; `likeliest` finds those."""

    def of_phrase(phrase: Tree, children: list[Child]) -> Child:
        if (found := likeliest(phrase.label, children)) is None:
            raise InputError(
                f"the grammar cannot give this {phrase.label}; is the tree its normal form's?"
            )

        def filled(own: Tree, below: list[Child]) -> Child:
            return below[0] if own.is_tag and isinstance(below[0], Tree) else Tree(own.label, below)

        return found.folded(lambda number: children[int(number)], filled)

    whole = Tree(start, tree.children).relabelled(old_symbol).folded(lambda word: word, of_phrase)
    assert isinstance(whole, Tree)
    return whole
