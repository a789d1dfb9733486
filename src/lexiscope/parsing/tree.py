"""Phrase-structure trees. Nothing here recurses, so a tree may be of any depth."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError

type Child = "Tree | str"

_AS_PENN = str.maketrans({"(": "-LRB-", ")": "-RRB-", " ": "_"})


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A `label` with `children`, which are trees and words. It prints in brackets, and a notebook
    draws it."""

    label: str
    children: Sequence[Child]

    def folded[Result](
        self, of_word: Callable[[str], Result], of_phrase: Callable[["Tree", list[Result]], Result]
    ) -> Result:
        """A value for each word from left to right, and for each phrase from its children's."""
        stack: list[tuple[Tree, list[Result]]] = [(self, [])]
        while True:
            tree, done = stack[-1]
            if len(done) == len(tree.children):
                stack.pop()
                if not stack:
                    return of_phrase(tree, done)
                stack[-1][1].append(of_phrase(tree, done))
            elif isinstance(child := tree.children[len(done)], str):
                done.append(of_word(child))
            else:
                stack.append((child, []))

    def phrases(self) -> list[tuple["Tree", int, int]]:
        """Every subtree with its first word and the word after it, the innermost first."""
        found, words = [], []

        def of_word(word: str) -> int:
            words.append(word)
            return 1

        def of_phrase(tree: Tree, sizes: list[int]) -> int:
            found.append((tree, len(words) - sum(sizes), len(words)))
            return sum(sizes)

        self.folded(of_word, of_phrase)
        return found

    def words(self) -> list[str]:
        """The leaves, in order."""
        words: list[str] = []
        self.folded(words.append, lambda *_: None)
        return words

    @property
    def is_tag(self) -> bool:
        return len(self.children) == 1 and isinstance(self.children[0], str)

    def relabelled(self, label_of: Callable[[str], str | None]) -> "Tree":
        """With other labels. A phrase that gets None gives way to its children."""

        def of_phrase(tree: Tree, parts: list[list[Child]]) -> list[Child]:
            children, label = [child for part in parts for child in part], label_of(tree.label)
            return children if label is None else [Tree(label, children)]

        top = self.folded(lambda word: list[Child]([word]), of_phrase)
        return top[0] if len(top) == 1 and isinstance(top[0], Tree) else Tree(self.label, top)

    def draw(self) -> str:
        """The tree drawn in characters."""
        from lexiscope.parsing.tree_drawing import as_text

        return as_text(self)

    def svg(self) -> str:
        """The tree drawn as SVG."""
        from lexiscope.parsing.tree_drawing import as_svg

        return as_svg(self)

    _repr_svg_ = svg

    def __repr__(self) -> str:
        return self.folded(
            lambda word: word.translate(_AS_PENN),
            lambda tree, parts: f"({' '.join([tree.label.translate(_AS_PENN), *parts])})",
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))


def trees(corpus: Corpus) -> Iterator[Tree]:
    """The tree of each sentence of a treebank, or of a chunked corpus."""
    if "tree" not in corpus.layers:
        raise InputError("the corpus has no trees; they come from bracketed files such as .mrg")
    brackets = corpus.layers["tree"]
    parts = [
        (re.findall(r"\(([^(]*)", own.rpartition("*")[0]), own.count(")"))
        for own in brackets.vocabulary
    ]
    columns = [
        corpus.layers["word"],
        corpus.layers.get("xpos") or corpus.layers.get("upos") or brackets,
    ]
    spellings = [layer.derived("list", layer.vocabulary.to_list) for layer in columns]
    for start, stop in pairwise(corpus.sentence_offsets.tolist()):
        stack: list[tuple[str, list[Child]]] = [("ROOT", [])]
        words, tags = (
            map(own.__getitem__, layer.ids[start:stop].tolist())
            for own, layer in zip(spellings, columns, strict=True)
        )
        for word, tag, own in zip(words, tags, brackets.ids[start:stop].tolist(), strict=True):
            stack += [(label, []) for label in parts[own][0]]
            stack[-1][1].append(Tree(tag, [word]))
            for _ in range(parts[own][1]):
                closed = Tree(*stack.pop())
                stack[-1][1].append(closed)
        if top := stack[0][1]:
            yield top[0] if len(top) == 1 and isinstance(top[0], Tree) else Tree("ROOT", top)
