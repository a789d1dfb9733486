"""Naming each arc of a finished tree, by the words at its ends and their other arcs."""

import numpy as np

from lexiscope.corpus.heads import ROOT
from lexiscope.learn import perceptron
from lexiscope.learn.features import compiled
from lexiscope.parsing.dependency.tokens import CLASS, ENDING, TAG, WORD, class_bits
from lexiscope.runtime.arrays import Ids, Keys, Learned, Positions

_FACTS = [
    *("word", "ending", "class", "tag", "head.word", "head.class", "head.tag", "side", "reach"),
    *("pair", "first.word", "first.tag", "last.word", "before", "after", "head.before"),
    *("head.after", "head.first.word", "grand.class", "inner", "outer", "inner.word"),
]
# Stored weights depend on these and their order: a change needs a new format version.
_TEMPLATES = compiled(
    [
        " ".join(part if "@" in part else f"{part}@0" for part in template.split())
        for template in [
            *("pair", "word side", "tag side", "ending pair", "word pair", "head.word class side"),
            *("word head.word side", "tag head.tag side"),
            *("tag head.tag reach", "word head.tag side"),
            *("tag head.word side", "pair reach", "first.word pair", "first.tag tag head.class"),
            *("first.word head.word side", "first.word word", "last.word pair", "before pair"),
            *("before tag side", "after pair", "before after pair", "head.before pair"),
            *("head.after pair", "head.before head.tag pair", "head.first.word pair"),
            *("grand.class pair", "inner pair", "outer pair"),
            *("inner outer pair", "inner.word pair"),
            *("inner head.tag pair", "outer head.word pair", "tag@-1 pair", "tag@1 pair"),
            *("word@-1 pair", "word@1 pair", "label@-1 pair", "label@-2 label@-1 pair"),
            *("before head.word side", "first.word before head.tag"),
        ]
    ],
    _FACTS,
)


def _facts(tokens: Keys, heads: Positions) -> Keys:
    """`first` and `last` are a word's outermost dependents; `before` and `after` the classes of all
    on one side; `inner` and `outer` its neighbours among its head's dependents."""
    size, places = heads.size, np.arange(heads.size)
    word, kind, tag = (np.append(tokens[:, k], np.uint64(0)) for k in (WORD, CLASS, TAG))
    order = np.argsort(heads, kind="stable")
    order = order[heads[order] != ROOT]
    first, last, earlier, later = np.full((4, size + 1), -1)
    last[heads[order]], first[heads[order[::-1]]] = order, order[::-1]
    is_left = places < heads
    alike = (np.diff(heads[order]) == 0) & (is_left[order[1:]] == is_left[order[:-1]])
    earlier[order[1:][alike]], later[order[:-1][alike]] = order[:-1][alike], order[1:][alike]
    inner, outer = np.where(is_left, [later[:-1], earlier[:-1]], [earlier[:-1], later[:-1]])
    classes = np.zeros(2 * size + 2, np.uint64)
    np.bitwise_or.at(classes, 2 * heads[order] + ~is_left[order], class_bits(kind[order]))
    before, after = classes.reshape(-1, 2).T
    side = np.where(heads == ROOT, 2, is_left).astype(np.uint64)
    reach = np.where(heads == ROOT, 0, np.clip(places - heads, -5, 5)).astype(np.uint64)
    columns = [
        *(word[:-1], tokens[:, ENDING], kind[:-1], tag[:-1], word[heads], kind[heads], tag[heads]),
        *(side, reach, kind[:-1] + kind[heads] * np.uint64(3) + side),
        *(word[first[:-1]], tag[first[:-1]], word[last[:-1]], before[:-1], after[:-1]),
        *(before[heads], after[heads], word[first[heads]], kind[np.append(heads, ROOT)[heads]]),
        *(tag[inner], tag[outer], word[inner]),
    ]
    return np.column_stack(columns)


def learn(
    tokens: Keys, heads: Positions, gold: Ids, n_names: int, bounds: Positions, seed: int
) -> Learned:
    return perceptron.learn(n_names, _TEMPLATES, _facts(tokens, heads), gold, bounds, 8, seed)


def name(weights: Learned, n_names: int, tokens: Keys, heads: Positions, bounds: Positions) -> Ids:
    return perceptron.label(weights, n_names, _TEMPLATES, _facts(tokens, heads), bounds)
