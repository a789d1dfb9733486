"""Parsing a corpus with a grammar, as tables."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, ParameterError, require_at_least, require_choice
from lexiscope.formats.reading import Source, from_texts, is_stored, read, source_paths
from lexiscope.parsing.grammars import backtracking, reading
from lexiscope.parsing.grammars.feature_grammar import FeatureGrammar
from lexiscope.parsing.grammars.grammar import CHART_METHODS, MAX_WORDS, Grammar, Sentence, words_of
from lexiscope.parsing.grammars.induction import LearnedGrammar
from lexiscope.parsing.grammars.reading import GrammarLike
from lexiscope.parsing.grammars.rules import written
from lexiscope.parsing.tree import Tree
from lexiscope.runtime.notes import counted, listed, log, progress
from lexiscope.runtime.threads import stream

METHODS = (*CHART_METHODS, *backtracking.METHODS)
MOST_TREES = 1_000_000
_CLITIC = re.compile(r"(?i)(n['’]t|['’](?:s|re|ve|ll|d|m))$")


def _input_format(grammar: Grammar) -> str:
    """A learned grammar is for any text, and a written one for its own sentences, one a line."""
    return "text" if isinstance(grammar, LearnedGrammar) else "tokens"


def read_for(grammar: Grammar, source: Source, **read_options: Any) -> Corpus:
    is_given = any(map(is_stored, source_paths(source)))
    return read(source, **read_options, running_text="text" if is_given else _input_format(grammar))


def sentences_for(grammar: Grammar, texts: Corpus | str | Sequence[str]) -> Iterator[list[str]]:
    """For a learned grammar, running text has its clitics and quotes as the Penn Treebank's."""
    own_format = _input_format(grammar)
    corpus = texts if isinstance(texts, Corpus) else from_texts(texts, input_format=own_format)
    as_penn = own_format == corpus.settings.get("input_format") == "text"
    bounds = np.unique(corpus.sentence_offsets).tolist()
    for number, (start, stop) in enumerate(pairwise(bounds), 1):
        words = corpus.layers["word"].values(start, stop).to_list()
        if as_penn:
            spaced = [True, *(corpus.spacing.values(start + 1, stop) != "")]
            words = [
                ("``" if gap else "''") if word == '"' else word
                for word, gap in zip(words, spaced, strict=True)
            ]
            words = [part for word in words for part in _CLITIC.split(word) if part]
        if len(words) > MAX_WORDS:
            raise InputError(
                f"sentence {number} has {len(words):,} words, and a grammar "
                f"parses at most {MAX_WORDS}"
            )
        yield words


def _search(
    grammar: Grammar, words: list[str], method: str
) -> Iterator[tuple[backtracking.Step, bool]]:
    if isinstance(grammar, FeatureGrammar):
        raise ParameterError(f"{method} does not take features; a chart method does")
    return backtracking.search(grammar.rules, grammar.start, grammar.terminals(words), method)


def _parses(
    grammar: Grammar, words: list[str], method: str | None, k: int
) -> tuple[dict[str, Any], list[tuple[Tree, float | None]]]:
    """What holds of all the parses, and the first k."""
    if grammar.unknown_words(words):
        return {"parses": 0}, []
    if method is None and k == 1 and isinstance(grammar, LearnedGrammar):
        return {}, list(filter(None, [grammar.best(words)]))
    if method in backtracking.METHODS:
        ends = [step for step, is_parse in _search(grammar, words, method) if is_parse]
        trees = [grammar.finished(step.tree(words, method)) for step in ends[:k]]
        return {"parses": len(ends)}, [(tree, None) for tree in trees]
    forest = grammar.parse(words, method=method or CHART_METHODS[0])
    inside = {"log2_sentence": forest.log2_probability()} if grammar.weighted and forest else {}
    return {"parses": forest.count(), **inside}, list(forest.best(k))


def _most_trees(grammar: Grammar, method: str | None, best: int | None) -> int:
    require_choice("method", method or METHODS[0], METHODS)
    require_at_least(1, best=best)
    if (best or 0) > MOST_TREES:
        raise ParameterError(f"best may be {MOST_TREES:,} at most; a Forest gives any number")
    return best or (1 if isinstance(grammar, LearnedGrammar) else 10)


def parsed_trees(
    grammar: Grammar, corpus: Corpus, method: str | None, best: int | None
) -> Iterator[tuple[str, Tree]]:
    """The trees of `parse`, each with a heading."""
    k = _most_trees(grammar, method, best)
    for number, words in enumerate(sentences_for(grammar, corpus), 1):
        facts, found = _parses(grammar, words, method, k)
        if not found:
            unknown = listed(list(map(repr, grammar.unknown_words(words))))
            cause = unknown and f"; the grammar does not have {unknown}"
            log.warning("Sentence %d has no parse%s.", number, cause)
        for rank, (tree, weight) in enumerate(found, 1):
            among = f" of {facts['parses']:,}" if "parses" in facts else ""
            chance = f", log₂ P = {weight:.2f}" if grammar.weighted and weight is not None else ""
            yield f"Sentence {number}, parse {rank}{among}{chance}", tree


def working(grammar: Grammar, corpus: Corpus, method: str | None, top: int | None) -> pl.DataFrame:
    """The chart or the steps of a corpus's one sentence."""
    if corpus.n_sentences != 1:
        raise InputError(f"--explain takes one sentence, and the text has {corpus.n_sentences:,}")
    words = next(sentences_for(grammar, corpus))
    if method in backtracking.METHODS:
        return steps(grammar, words, method=method, top=top)
    return grammar.chart(words, method=method or CHART_METHODS[0])


def parse(
    grammar: GrammarLike,
    texts: Corpus | str | Sequence[str],
    *,
    method: str | None = None,
    count: bool = False,
    best: int | None = None,
) -> pl.DataFrame:
    """Parse each sentence of a corpus, or of strings with a sentence a line.

    Args:
        method: `earley`, the default, or `cky`; `top-down` or `bottom-up`, which backtrack.
        count: Give a row for each sentence, without trees.
        best: The most trees of a sentence: by default 10, or 1 for a learned grammar.

    Returns:
        The `sentence`'s number and the exact number of its `parses`, which is text if any is too
        large for a number; then its `text`, or each `tree`. With probabilities, `log2_sentence` and
        `log2_tree`. If any words are `unknown`, those too.
    """
    grammar = reading.grammar(grammar)
    k = _most_trees(grammar, method, best) * (not count)
    sentences, rows, unknown = list(sentences_for(grammar, texts)), [], dict[str, None]()
    # Only a learned grammar's time goes to kernels, which threads can share.
    each: Any = stream if isinstance(grammar, LearnedGrammar) else map
    results = each(partial(_parses, grammar, method=method, k=k), sentences)
    with progress("Parsing", len(sentences)) as advance:
        for number, (words, (facts, found)) in enumerate(zip(sentences, results, strict=True), 1):
            unknown |= dict.fromkeys(own := grammar.unknown_words(words))
            row = {"sentence": number, "text": " ".join(words), "unknown": " ".join(own) or None}
            row |= facts
            rows += [{**row, "log2_tree": p, "tree": str(tree)} for tree, p in found] or [row]
            advance(1)
    if unknown:
        log.warning("The grammar does not have %s.", listed(list(map(repr, unknown)), 10))
    if cut := {row["sentence"] for row in rows if k < row.get("parses", 0) and k}:
        shown = f"{counted(k, 'tree')} of {counted(len(cut), 'sentence')}"
        log.info("Only the first %s; --best gives more.", shown)
    large = any(row.get("parses", 0) >= 2**63 for row in rows)
    columns: dict[str, Any] = {"sentence": pl.Int64}
    if not rows or any("parses" in row for row in rows):
        columns |= {"parses": pl.String if large else pl.Int64}
    if grammar.weighted and method not in backtracking.METHODS:
        columns |= dict.fromkeys(
            ["log2_sentence"] * ("parses" in columns) + ["log2_tree"] * (not count), pl.Float64
        )
    columns |= dict.fromkeys(["unknown"] * bool(unknown) + ["text" if count else "tree"], pl.String)
    for row in rows if large else ():
        row["parses"] = "inf" if row["parses"] == math.inf else str(row["parses"])
    return pl.DataFrame(rows, columns)


def steps(
    grammar: GrammarLike, sentence: Sentence, *, method: str = "top-down", top: int | None = None
) -> pl.DataFrame:
    """The search of a `top-down` or `bottom-up` parser, dead ends and all.

    Returns:
        For each `step`, its `depth`, which falls where the parser backs up; the `action`; the
        `symbols` still wanted or on the stack; the words `remaining`; and whether it is a `parse`.
    """
    require_choice("method", method, backtracking.METHODS)
    require_at_least(0, top=top)
    words, rows = words_of(sentence), []
    found = islice(_search(reading.grammar(grammar), words, method), top or None)
    for k, (own, is_parse) in enumerate(found, 1):
        state = " ".join(map(written, own.symbols)), " ".join(words[own.at :])
        rows.append((k, len(own.moves), own.action(method), *state, is_parse))
    columns = ["step", "depth", "action", "symbols", "remaining", "parse"]
    return pl.DataFrame(rows, columns, orient="row")
