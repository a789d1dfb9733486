"""A grammar of any kind from its text or its file."""

import os

from lexiscope.errors import InputError
from lexiscope.formats.word_lists import text_of
from lexiscope.parsing.grammars.feature_grammar import FeatureGrammar
from lexiscope.parsing.grammars.grammar import Grammar
from lexiscope.parsing.grammars.induction import LearnedGrammar
from lexiscope.parsing.grammars.notation import Line, Text, name_of, read_rules
from lexiscope.parsing.grammars.rules import merged
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import listed, log

type GrammarLike = Grammar | PathLike


def grammar(source: GrammarLike) -> Grammar:
    """Read a grammar in NLTK's notation, from a file or from a string with its rules."""
    if isinstance(source, Grammar):
        return source
    if isinstance(source, str) and ("->" in source or "→" in source or "\n" in source):
        text = Text.of(source, "the grammar")
    else:
        text = Text.of(text_of(source), os.fspath(source))
    found = FeatureGrammar.of(text) if text.has_features() else _plain(text)
    _check_symbols(found, text.directives.get("start"))
    return found


def _plain(text: Text) -> Grammar:
    (rules, weighted), line = read_rules(text), text.directives.get("start")
    rules = merged(rules) if weighted else list(dict.fromkeys(rules))
    kind = LearnedGrammar if "learned" in text.directives else Grammar
    return kind(rules, name_of(line.text) if line else rules[0].left, weighted)


def _check_symbols(found: Grammar, start_line: Line | None) -> None:
    defined = {rule.left for rule in found.rules}
    if isinstance(found, FeatureGrammar):  # a symbol may have a gap or none, or a variable as name
        if defined & {"?", "?/"}:
            return
        defined = {name.rstrip("/") + gap for name in [*defined, "?"] for gap in ("", "/")}
    if start_line and found.start not in defined:
        raise start_line.error("no rule has this start symbol on its left")
    used = dict.fromkeys(own for rule in found.rules for own in rule.right if isinstance(own, str))
    if undefined := [name for name in used if name not in defined]:
        spellings = {name.casefold(): name for name in sorted(defined)}
        if twin := next((name for name in undefined if name.casefold() in spellings), None):
            raise InputError(
                f"no rule of the grammar has {twin} on its left; write "
                f"{spellings[twin.casefold()]} for that symbol, or '{twin}' for a word"
            )
        log.warning("No rule has %s on its left; a word needs quotes.", listed(undefined))
