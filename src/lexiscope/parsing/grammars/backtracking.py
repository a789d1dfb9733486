"""Top-down and bottom-up parsing by trial and error. They take exponential time, and are for seeing
why charts are needed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lexiscope.errors import InputError
from lexiscope.parsing.grammars.rules import Rule, Symbol, Word, by_left, fewest_words, written
from lexiscope.parsing.tree import Child, Tree

METHODS = ("top-down", "bottom-up")
MAX_STEPS, _DEEPEST = 200_000, 2000


class Step(NamedTuple):
    """A state of the search: the goals still to find, or the stack; and the moves that led here,
    each a rule or a word."""

    symbols: tuple[Symbol, ...]
    at: int
    moves: tuple[Rule | Word, ...]

    def action(self, method: str) -> str:
        verbs = ("expand", "match") if method == "top-down" else ("reduce", "shift")
        if not self.moves:
            return "start"
        move = self.moves[-1]
        return (
            f"{verbs[0]} {move.text()}" if isinstance(move, Rule) else f"{verbs[1]} {written(move)}"
        )

    def tree(self, words: Sequence[str], method: str) -> Tree:
        """A leftmost derivation read backwards is a bottom-up one from the right."""
        way = -1 if method == "top-down" else 1
        leaves, stack = iter(words[::way]), list[Child]()
        for move in self.moves[::way]:
            if isinstance(move, Word):
                stack.append(next(leaves))
            else:
                cut = len(stack) - len(move.right)
                stack[cut:] = [Tree(move.left, stack[cut:][::way])]
        assert isinstance(stack[0], Tree)
        return stack[0]


def search(
    rules: Sequence[Rule], start: str, words: Sequence[Word], method: str
) -> Iterator[tuple[Step, bool]]:
    """Each state in turn, depth first, with whether it is a parse. Goals that need more words than
    are left are given up, which ends left recursion."""
    own, fewest, by_last = by_left(rules), fewest_words(rules), dict[Symbol, list[Rule]]()
    for rule in rules if method == "bottom-up" else ():
        if not rule.right:
            raise InputError(f"bottom-up cannot take the empty rule {rule.text()}; earley can")
        by_last.setdefault(rule.right[-1], []).append(rule)

    def top_down(
        goals: tuple[Symbol, ...], at: int, moves: tuple[Rule | Word, ...]
    ) -> Iterator[Step]:
        if goals and isinstance(goals[0], Word):
            if at < len(words) and goals[0] == words[at]:
                yield Step(goals[1:], at + 1, (*moves, words[at]))
        elif goals:
            for rule in own[goals[0]]:
                new = rule.right + goals[1:]
                if sum(fewest.get(goal, len(words) + 1) for goal in new) <= len(words) - at:
                    yield Step(new, at, (*moves, rule))

    def bottom_up(
        stack: tuple[Symbol, ...], at: int, moves: tuple[Rule | Word, ...]
    ) -> Iterator[Step]:
        for rule in by_last.get(stack[-1], ()) if stack else ():
            if stack[-len(rule.right) :] == rule.right:
                yield Step((*stack[: -len(rule.right)], rule.left), at, (*moves, rule))
        if at < len(words):
            yield Step((*stack, words[at]), at + 1, (*moves, words[at]))

    following, first, last = (
        (top_down, (start,), ()) if method == "top-down" else (bottom_up, (), (start,))
    )
    pending = [Step(first, 0, ())]
    for _ in range(MAX_STEPS):
        step = pending.pop()
        if len(step.moves) > _DEEPEST:
            raise InputError(f"{method} goes round a cycle of rules without end; earley does not")
        yield step, step.at == len(words) and step.symbols == last
        pending += reversed(list(following(*step)))
        if not pending:
            return
    raise InputError(f"{method} was stopped after {MAX_STEPS:,} steps; earley needs far fewer")
