"""A context-free grammar, with probabilities or without."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lexiscope.errors import InputError, require_choice
from lexiscope.formats.targets import writing_bytes
from lexiscope.parsing.grammars import charts, generation, normal_form
from lexiscope.parsing.grammars.automaton import NONE, Automaton, compiled
from lexiscope.parsing.grammars.forest import Forest
from lexiscope.parsing.grammars.rules import Rule, Symbol, Word, written
from lexiscope.parsing.tree import Child, Tree
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, listed

MAX_WORDS = 250
CHART_METHODS = ("earley", "cky")

type Sentence = str | Sequence[str]


def words_of(sentence: Sentence) -> list[str]:
    words = sentence.split() if isinstance(sentence, str) else list(sentence)
    if len(words) > MAX_WORDS:
        raise InputError(
            f"a grammar parses at most {MAX_WORDS} words, and the sentence has {len(words):,}"
        )
    return words


def _loosely(word: str) -> str:
    return word.casefold().replace("’", "'")


@dataclass(frozen=True, eq=False, repr=False)
class Grammar:
    """Rules and a start symbol. Get one from `lexiscope.parsing.grammar` or `train_grammar`; it
    prints in the notation that it is read from. A sentence is its words, or them with spaces
    between."""

    rules: Sequence[Rule]
    start: str
    weighted: bool

    def __repr__(self) -> str:
        chances = " with probabilities" * self.weighted
        return f"<Grammar of {counted(len(self.rules), 'rule')}{chances}>"

    def __str__(self) -> str:
        lines = [rule.text(weighted=self.weighted) for rule in self.rules]
        return "\n".join([f"%start {written(self.start)}", *lines])

    def save(self, path: PathLike) -> None:
        """Write the grammar as a text file."""
        with writing_bytes(path) as file:
            file.write(f"{self}\n".encode())

    @cached_property
    def _compiled(self) -> tuple[Automaton, dict[Symbol, int], list[list[int]]]:
        return compiled(self.rules)

    @cached_property
    def _symbols(self) -> list[Symbol]:
        return list(self._compiled[1])

    @cached_property
    def _vocabulary(self) -> dict[str, Word]:
        words = [symbol for rule in self.rules for symbol in rule.right if isinstance(symbol, Word)]
        return {_loosely(word.text): word for word in reversed(words)} | {
            word.text: word for word in words
        }

    def terminal(self, word: str, is_first: bool = False) -> Word | None:
        """The grammar's own spelling of a word, which may differ in case."""
        return self._vocabulary.get(word) or self._vocabulary.get(_loosely(word))

    def unknown_words(self, sentence: Sentence) -> list[str]:
        """Those that the grammar does not have."""
        return list(dict.fromkeys(w for w in words_of(sentence) if self.terminal(w) is None))

    def terminals(self, words: Sequence[str]) -> list[Word]:
        if unknown := self.unknown_words(words):
            raise InputError(f"the grammar does not have {listed(list(map(repr, unknown)), 10)}")
        return [own for k, word in enumerate(words) if (own := self.terminal(word, k == 0))]

    def parse(self, sentence: Sentence, *, method: str = "earley") -> Forest:
        """All parses, by `earley` or `cky`, which give the same. An unknown word is an error."""
        require_choice("method", method, CHART_METHODS)
        words = words_of(sentence)
        return self._forest(self.terminals(words), words, self.start, method)

    def best(self, sentence: Sentence) -> tuple[Tree, float] | None:
        """The likeliest tree and its log₂ probability, by Viterbi CKY, which keeps no forest."""
        words = words_of(sentence)
        forest = self._forest(
            self.terminals(words), words, self.start, "cky", best_only=self.weighted
        )
        return next(iter(forest.best()), None)

    def _chart(
        self, symbols: Sequence[Symbol], top: str, method: str, **how: bool
    ) -> tuple[charts.Chart, int]:
        automaton, number_of, _ = self._compiled
        numbers = np.array([number_of[symbol] for symbol in symbols], np.int32)
        return charts.filled(automaton, numbers, number_of[top], method, **how)

    def _forest(
        self,
        symbols: Sequence[Symbol],
        leaves: Sequence[Child],
        top: str,
        method: str,
        *,
        best_only: bool = False,
    ) -> Forest:
        chart, goal = self._chart(symbols, top, method, best_only=best_only)

        def label_of(state: int) -> str | None:
            return str(self._symbols[state]) if state < len(self._symbols) else None

        weights = self._compiled[0].weights
        return Forest(
            chart.items, chart.edges, goal, weights, self.weighted, leaves, label_of, self.finished
        )

    def finished(self, tree: Tree) -> Tree:
        return tree

    def chart(self, sentence: Sentence, *, method: str = "earley") -> pl.DataFrame:
        """The chart as textbooks have it: each `item` over the `words` from `start` to `stop`. For
        `cky` the items are symbols, and for `earley` dotted rules."""
        require_choice("method", method, CHART_METHODS)
        words = words_of(sentence)
        rows = sorted(
            self._chart_rows(self.terminals(words), method), key=lambda row: (row[1], -row[0])
        )
        schema = pl.Schema(
            {"start": pl.Int64, "stop": pl.Int64, "words": pl.String, "item": pl.String}
        )
        return pl.DataFrame(
            [(a, b, " ".join(words[a:b]), item) for a, b, item in rows], schema, orient="row"
        )

    def _chart_rows(self, words: Sequence[Word], method: str) -> Iterator[tuple[int, int, str]]:
        chart, _ = self._chart(words, self.start, method, look_ahead=False)
        items, n_symbols = chart.items[:, :3].tolist(), len(self._symbols)
        if method == "cky":
            yield from (
                (a, b, written(self._symbols[own])) for own, a, b in items if own < n_symbols
            )
            return
        dotted: dict[int, list[str]] = {}
        for rule, path in zip(self.rules, self._compiled[2], strict=True):
            for dot, state in enumerate(path):
                dotted.setdefault(state, []).append(rule.text(dot=dot))
        predicted = [[symbol, at, at] for at, symbol in np.argwhere(chart.waiting != NONE).tolist()]
        for state, start, stop in [*predicted, *(item for item in items if item[0] >= n_symbols)]:
            yield from ((start, stop, text) for text in dotted.get(state, ()))

    def generate(self, *, sentences: int = 10, max_words: int = 30, seed: int = 0) -> list[str]:
        """Random sentences. Rules are chosen by their probabilities, or else equally, among those
        that can end within `max_words`."""
        stream = generation.random_sentences(self.rules, self.start, max_words, seed)
        return generation.first(stream, sentences, self._is_sentence)

    def _is_sentence(self, _words: Sequence[str]) -> bool:
        return True

    def normal_form(self) -> "Grammar":
        """In Chomsky normal form, in which every sentence has the probability that it had. New
        symbols look like `NP<1>`."""
        return Grammar(*normal_form.converted(self.rules, self.start, self.weighted), self.weighted)

    def from_normal_form(self) -> "Grammar":
        """With the new symbols of `normal_form` written out again. Its unary and empty rules do not
        come back; `restore` gives those of a tree."""
        return Grammar(*normal_form.unfolded(self.rules, self.start), self.weighted)

    def restore(self, tree: Tree) -> Tree:
        """A tree of this grammar's `normal_form` as a tree of this one: the likeliest, if there are
        several."""
        return normal_form.restored(tree, self.start, self._likeliest_over)

    @cached_property
    def _with_phrases_as_words(self) -> "Grammar":
        more = [
            Rule(left, (Word(f"\0{left}"),)) for left in dict.fromkeys(r.left for r in self.rules)
        ]
        return Grammar([*self.rules, *more], self.start, self.weighted)

    def _likeliest_over(self, label: str, children: Sequence[Child]) -> Tree | None:
        """A tree of a symbol whose leaves are the numbers of these words and phrases."""
        own = self._with_phrases_as_words
        words = [child if isinstance(child, str) else f"\0{child.label}" for child in children]
        if own.unknown_words([f"\0{label}", *words]):
            return None
        numbers = list(map(str, range(len(words))))
        return next(iter(own._forest(own.terminals(words), numbers, label, "cky")), None)
