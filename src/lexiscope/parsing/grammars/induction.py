"""A probabilistic grammar from a treebank, by counting its rules.

Parent annotation and markovisation as in Klein and Manning (2003), "Accurate unlexicalized
parsing". `NP^S` is an NP under S, and `@NP^S~DT` the rest of one after a DT.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from lexiscope.corpus.brackets import FUNCTION_TAGS
from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, require_at_least
from lexiscope.parsing.grammars.grammar import Grammar
from lexiscope.parsing.grammars.rules import Rule, Symbol, Word
from lexiscope.parsing.tree import Tree, trees

ROOT = "ROOT"
_RARE = 2
_LONGEST_ENDING = 3
_LEAST_ALIKE = 8
"""How many rare words a class of unknown ones needs."""
_WEIGHT_OF_CLASS, _LEAST_SHARE = 0.5, 0.01
_FREQUENT = 50


def bare_label(label: str) -> str:
    return re.sub(FUNCTION_TAGS, r"\1", label)


def _classes(word: str, is_first: bool) -> list[str]:
    """The stand-ins for an unknown word, from exact to vague."""
    case = "" if not word[:1].isupper() else "-first" if is_first else "-capital"
    shape = case + "-digit" * any(map(str.isdigit, word)) + "-hyphen" * ("-" in word)
    endings = [
        f"-{word[-k:].lower()}"
        for k in range(_LONGEST_ENDING, 0, -1)
        if word[-k:].isalpha() and len(word) > k + 1
    ]
    return [*(f"<unknown{shape}{ending}>" for ending in [*endings, ""]), "<unknown>"]


@dataclass(frozen=True, eq=False, repr=False)
class LearnedGrammar(Grammar):
    """It takes any word, and gives trees with the treebank's own labels."""

    def __str__(self) -> str:
        return f"%learned\n{super().__str__()}"

    def terminal(self, word: str, is_first: bool = False) -> Word | None:
        typed = {"“": "``", "”": "''", "‘": "`", "—": "--"}.get(word, word.replace("’", "'"))
        lowered = [typed.lower()] * (is_first or word.isupper())
        for text in (typed, *lowered, *_classes(word, is_first)):
            if (own := self._vocabulary.get(text)) and own.text == text:
                return own
        return None

    def finished(self, tree: Tree) -> Tree:
        return tree.relabelled(
            lambda own: None if own[0] == "@" or own == ROOT else own.split("^")[0] or own
        )


def _rules(tree: Tree, parents: int, siblings: int) -> Iterator[tuple[str, tuple[Symbol, ...]]]:
    """A tag that has its parent marked leads to its word."""
    stack: list[tuple[Tree, str, tuple[str, ...]]] = [
        (Tree(ROOT, tree.children if tree.label in (ROOT, "TOP") else [tree]), ROOT, (ROOT,))
    ]
    while stack:
        phrase, name, above = stack.pop()
        if phrase.is_tag:
            yield name, (Word(str(phrase.children[0])),)
            continue
        children = [child for child in phrase.children if isinstance(child, Tree)]
        labels = [own.label if own.is_tag else bare_label(own.label) for own in children]
        names = [
            "^".join([label, *above[: min(parents, 1) if own.is_tag else parents]])
            for own, label in zip(children, labels, strict=True)
        ]
        stack += [
            (own, new, (label, *above[:parents]))
            for own, new, label in zip(children, names, labels, strict=True)
        ]
        left = name
        for k in range(1, len(names) - 1):
            rest = "~".join([f"@{name}", *labels[max(k - siblings, 0) : k]])
            yield left, (names[k - 1], rest)
            left = rest
        yield left, tuple(names[-2:])


def _lexicon(seen: Counter[tuple[str, str]], firsts: set[str]) -> Counter[tuple[str, str]]:
    """Counts of tags with words and with classes. A class has the tags of its rare words, and a
    word that is not frequent borrows a little from its class."""
    totals, of_class = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for (_, word), n in seen.items():
        totals[word] += n
    rare = max(_RARE, min(totals.values()))
    for (tag, word), n in seen.items():
        for name in dict.fromkeys(_classes(word, word in firsts)) if totals[word] <= rare else ():
            of_class[name][tag] += n
    usual = {
        name: own
        for name, own in of_class.items()
        if own.total() >= _LEAST_ALIKE or name == "<unknown>"
    }
    counts, members = seen.copy(), Counter[str]()
    for word, n in totals.items():
        name = next(name for name in _classes(word, word in firsts) if name in usual)
        members[name] += n <= rare
        for tag, share in _shares(usual[name]) if n < _FREQUENT and word[:1].isalnum() else ():
            counts[tag, word] += _WEIGHT_OF_CLASS * share  # type: ignore[assignment]
    for name, own in usual.items():
        for tag, share in _shares(own):
            counts[tag, name] += max(members[name], 1) * share  # type: ignore[assignment]
    return counts


def _shares(counts: Counter[str]) -> list[tuple[str, float]]:
    total, most = counts.total(), max(counts.values())
    return [(tag, n / total) for tag, n in counts.items() if n >= _LEAST_SHARE * most]


def train_grammar(corpus: Corpus, *, parents: int = 1, siblings: int = 1) -> Grammar:
    """A probabilistic grammar from a bracketed treebank, less its function tags.

    Args:
        parents: How many ancestors a phrase's symbol records.
        siblings: How many earlier children a long rule remembers as it goes on.
    """
    require_at_least(0, parents=parents, siblings=siblings)
    counts = Counter[tuple[str, tuple[Symbol, ...]]]()
    firsts, later = set[str](), set[str]()
    for tree in trees(corpus):
        counts.update(_rules(tree, parents, siblings))
        first, *rest = tree.words()
        firsts.add(first)
        later.update(rest)
    if not counts:
        raise InputError("the corpus has no trees to learn from")
    seen, of_word = Counter[tuple[str, str]](), Counter[Symbol]()
    lexical = {key: n for key, n in counts.items() if isinstance(key[1][0], Word)}
    for (_, (word,)), n in lexical.items():
        of_word[word] += n
    for (name, (word,)), n in lexical.items():
        tag = f"@{name.split('^')[0] or name}"
        seen[tag, word[0]] += n
        # Only a frequent word tells parents apart; each kind of tag has one share in all words.
        counts[name, (tag,)] += n if of_word[word] < _FREQUENT else 1
        if of_word[word] < _FREQUENT:
            del counts[name, (word,)]
    counts.update(
        {(tag, (Word(word),)): n for (tag, word), n in _lexicon(seen, firsts - later).items()}
    )
    totals = Counter[str]()
    for (left, _), n in counts.items():
        totals[left] += n
    rules = [Rule(left, right, n / totals[left]) for (left, right), n in counts.items()]
    return LearnedGrammar(
        sorted(rules, key=lambda r: (r.left != ROOT, r.left, -r.probability)), ROOT, True
    )
