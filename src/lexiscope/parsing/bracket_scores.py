"""Labelled brackets, counted as by `evalb` with Collins's settings."""

from collections import Counter

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError
from lexiscope.learn.scores import precision_recall_f1, score_table
from lexiscope.parsing.grammars.grammar import MAX_WORDS, Grammar
from lexiscope.parsing.grammars.induction import bare_label
from lexiscope.parsing.tree import Tree, trees
from lexiscope.runtime.arrays import offsets_of
from lexiscope.runtime.notes import counted, log
from lexiscope.runtime.threads import run_all

_PUNCTUATION = {",", ":", ".", "``", "''"}
_SHORT = 40


def _tags(tree: Tree) -> list[str]:
    return [phrase.label.upper() for phrase, _, _ in tree.phrases() if phrase.is_tag]


def bracket_counts(gold: Tree, found: Tree | None) -> tuple[int, int, int]:
    """How many brackets are right, found and wanted. Punctuation is no part of a span, tags and the
    root are no brackets, PRT is ADVP, and case does not count."""
    before = offsets_of(np.array([tag not in _PUNCTUATION for tag in _tags(gold)])).tolist()
    wanted, given = (
        Counter(
            (bare_label(phrase.label).upper().replace("PRT", "ADVP"), before[start], before[stop])
            for phrase, start, stop in (tree.phrases() if tree else ())
            if not phrase.is_tag
            and phrase.label.upper() not in ("ROOT", "TOP")
            and before[stop] > before[start]
        )
        for tree in (gold, found)
    )
    return (wanted & given).total(), given.total(), wanted.total()


def bracket_scores(grammar: Grammar, gold: Corpus) -> pl.DataFrame:
    def score(tree: Tree) -> tuple[int, ...]:
        words = tree.words()
        can_parse = len(words) <= MAX_WORDS and not grammar.unknown_words(words)
        best = grammar.best(words) if can_parse else None
        found = best and best[0]
        tags = sum(a == b for a, b in zip(_tags(tree), _tags(found) if found else (), strict=False))
        return len(words), found is not None, tags, *bracket_counts(tree, found)

    if not (wanted := list(trees(gold))):
        raise InputError("the gold corpus has no trees")
    grammar.best([])  # so that the threads find it compiled
    counts = np.array(run_all(score, wanted, "Parsing"))
    words, parsed, tags, *brackets = counts.sum(axis=0).tolist()
    short = counts[counts[:, 0] <= _SHORT]
    if failed := len(wanted) - parsed:
        log.warning("No parse, and so no brackets, for %s.", counted(failed, "sentence"))
    *_, (_, f1, items) = precision_recall_f1(*short[:, 3:].sum(axis=0).tolist())
    rest = [
        (f"f1_{_SHORT}", f1, items),
        ("accuracy", tags / words, words),
        ("parsed", parsed / len(wanted), len(wanted)),
    ]
    return score_table([*precision_recall_f1(*brackets), *rest])
