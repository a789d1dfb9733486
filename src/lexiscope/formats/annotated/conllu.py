"""CoNLL-U, the format of Universal Dependencies. What is read is written again byte for byte.

The tokens are the words. Comments, ranges (`3-4`) and empty nodes (`5.1`) are kept verbatim with
the word that follows them, or after the last word of a sentence.
"""

import re
from collections.abc import Iterator
from itertools import repeat

import numpy as np
import polars as pl

from lexiscope.corpus.builder import CodedBlock, Column, Section
from lexiscope.corpus.multiword import WRITTEN, Multiword
from lexiscope.corpus.passages import passages
from lexiscope.formats.annotated import misc_spans, vertical
from lexiscope.formats.annotated.token_rows import TokenRows, fact_name, facts_of, one_line
from lexiscope.formats.annotated.vertical import Fields, Lines
from lexiscope.formats.blocks.building import (
    Malformed,
    TextFormat,
    interned,
    listed_column,
    respelt,
)
from lexiscope.formats.sources.opened import Document, Opened
from lexiscope.runtime.arrays import Integers, Mask, Positions, containing, ranges
from lexiscope.text.blocks import TextBlock

LAYERS = ("word", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
CONLLU_LAYERS = (*LAYERS, *misc_spans.KEYS)
_BEFORE, _AFTER = "conllu_before", "conllu_after"
_ID = re.compile(r"([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?|[0-9]+\.[0-9]+")
_NO_SPACE = "SpaceAfter=No"


def _ids(fields: Fields, lines: Lines, rows: Positions) -> tuple[Positions, Positions]:
    """Each line's word number, or 0; and for a range, how many words it has."""
    column = fields.column(0)
    parsed = [_ID.fullmatch(text) for text in column.types.string_list()]
    bad = np.array([found is None for found in parsed], dtype=np.bool_)[column.ids]
    if (faulty := np.flatnonzero(bad | (fields.found < 10))).size:
        row = faulty[0]
        cause = f"it has {fields.found[row]} of the 10 fields, which tabs must separate"
        cause = cause if fields.found[row] < 10 else "its first field is no word number"
        raise Malformed(lines.starts[rows[row]], f"this is not CoNLL-U: {cause}")
    numbers = [(int(found[1] or 0), int(found[2] or 0)) for found in parsed if found]
    first, last = np.array(numbers, dtype=np.int64).reshape(-1, 2).T
    widths = np.maximum(last - first + 1, 0) * (last > 0)
    return (first * (last == 0))[column.ids], widths[column.ids]


def _has_no_space(misc: Column) -> Mask:
    found = [_NO_SPACE in text.split("\t")[0].split("|") for text in misc.types.string_list()]
    return np.array(found, dtype=np.bool_)[misc.ids]


def _gaps(fields: Fields, is_word: Mask, widths: Positions, misc: Column) -> Integers:
    """Whether a space stood before each word. The words of a range touch if they spell it."""
    joined = _has_no_space(misc)
    lengths = (fields.stops[1] - fields.starts[1]).astype(np.int64)
    touches_next, totals = joined[is_word], np.append(0, np.cumsum(lengths[is_word]))
    rows = np.flatnonzero(widths)
    firsts = np.minimum(np.cumsum(is_word)[rows], totals.size - 2)
    lasts = np.clip(firsts + widths[rows] - 1, firsts, totals.size - 2)
    spelt = totals[lasts + 1] - totals[firsts] == lengths[rows]
    touches_next[ranges(firsts[spelt], lasts[spelt])] = True
    touches_next[lasts] = joined[rows]
    return np.where(np.append(False, touches_next)[:-1], vertical.NO_GAP, vertical.SPACE)


def _written(fields: Fields, is_word: Mask, widths: Positions) -> Column:
    firsts, size = np.cumsum(is_word), int(is_word.sum())
    rows = np.flatnonzero((widths > 1) & (firsts < size))
    forms = interned(fields.block, fields.starts[1, rows], fields.stops[1, rows])
    values = pl.Series(widths[rows]).cast(pl.String) + " " + forms.types.strings().gather(forms.ids)
    ids = np.zeros(size, np.int32)
    ids[firsts[rows]] = np.arange(rows.size) + 1
    return listed_column(["", *values], ids)


def _sections(lines: Lines, sentence_lines: Positions) -> list[Section]:
    comments = np.flatnonzero(lines.begin_with(b"# newdoc") | lines.begin_with(b"# meta::"))
    sections: list[Section] = []
    for line, here in zip(
        comments, lines.sections(comments, sentence_lines, repeat({})), strict=True
    ):
        key, _, value = (part.strip() for part in lines.text(line)[2:].partition("="))
        if key.startswith("newdoc"):
            sections.append(here._replace(facts={"document": value or None}))
        elif sections and sections[-1][:2] == here[:2] and key != "meta::document":
            sections[-1].facts[key.removeprefix("meta::")] = value
    return sections


def _code(block: TextBlock) -> CodedBlock:
    lines = Lines.of(block)
    rows = np.flatnonzero(~lines.blank & ~lines.begin_with(b"#"))
    fields = lines.fields(rows, 10)
    numbers, widths = _ids(fields, lines, rows)
    is_word = numbers > 0
    word_lines = rows[is_word]
    sentences = np.flatnonzero(np.diff(np.cumsum(lines.blank)[word_lines], prepend=0))
    lengths = np.diff(sentences, append=word_lines.size)
    expected = np.arange(word_lines.size) - np.repeat(sentences, lengths) + 1
    if (wrong := np.flatnonzero(numbers[is_word] != expected)).size:
        cause = f"word {expected[wrong[0]]} should come here; a blank line must end each sentence"
        raise Malformed(lines.starts[word_lines[wrong[0]]], cause)
    if not word_lines.size and rows.size:
        raise Malformed(lines.starts[rows[0]], "this sentence has no words")

    words = Fields(block, fields.starts[:, is_word], fields.stops[:, is_word], fields.found)
    misc = fields.column(9)
    layers = {name: words.column(field) for field, name in enumerate(LAYERS[:-1], 1)}
    layers["misc"] = Column(misc.ids[is_word], misc.types)
    layers |= misc_spans.span_layers(layers["misc"])
    gaps = _gaps(fields, is_word, widths, misc)
    gaps[sentences] = np.where(
        gaps[sentences] == vertical.NO_GAP, vertical.NO_GAP, vertical.LINE_BREAK
    )

    # A sentence's comments reach back to the last word, less what trails it and the blank line.
    blanks, lasts = np.flatnonzero(lines.blank), sentences + lengths - 1
    ends = word_lines + 1
    ends[lasts] = blanks[np.searchsorted(blanks, word_lines[lasts])]
    froms = np.append(0, ends)[:-1]
    filled = np.flatnonzero(~lines.blank)
    froms[sentences] = filled[np.searchsorted(filled, froms[sentences])]
    spans = {_BEFORE: (froms, word_lines), _AFTER: (word_lines + 1, ends)}
    verbatim = {
        name: respelt(interned(block, lines.starts[a], lines.starts[b], 12), b"\r", _unix_lines)
        for name, (a, b) in spans.items()
    }
    if widths.any():
        verbatim[WRITTEN] = _written(fields, is_word, widths)
    piece_sentences = np.searchsorted(sentences, lines.piece_tokens(word_lines))
    sections = _sections(lines, word_lines[sentences])
    return CodedBlock(
        layers, vertical.spacing(gaps), sentences, piece_sentences, sections, verbatim
    )


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


CONLLU = TextFormat("conllu", _code, vertical.blank_line_cut, compose=False)


def read_conllu(file: Opened) -> Iterator[Document]:
    yield Document(file.chunks(), CONLLU)


def conllu_lines(rows: TokenRows) -> pl.Series:
    """For each token, its line with whatever stands before and after it."""
    corpus, table = rows.corpus, rows.table(CONLLU_LAYERS)
    own = pl.lit(False)
    if _BEFORE in corpus.verbatim:
        table = table.with_columns(
            **{name: corpus.verbatim[name].values(*rows.span) for name in (_BEFORE, _AFTER)}
        )
        own = pl.lit(corpus.settings.get("input_format") == "conllu") | (
            pl.col(_BEFORE).first().over("sentence") != ""
        )
        if corpus.settings.get("input_format") == "conllu":
            table = table.with_columns(_with_documents(table, rows))
    else:
        table = table.with_columns(**{_BEFORE: pl.lit(""), _AFTER: pl.lit("")})
    table = _with_ranges(table, rows)
    touching = pl.when(~pl.col("space_after") & ~pl.col("in_range")).then(pl.lit(_NO_SPACE))
    misc = (
        pl.when(own | (pl.col("misc") != "_"))
        .then("misc")
        .otherwise(touching.otherwise(pl.lit("_")))
    )
    table = table.with_columns(misc=misc)
    for name, key in reversed(misc_spans.KEYS.items()):
        if name in corpus.layers:
            table = table.with_columns(misc=misc_spans.with_tags(table["misc"], table[name], key))
    comments = (
        pl.lit("") if corpus.settings.get("input_format") == "conllu" else pl.lit(_comments(rows))
    )
    before = pl.when(own).then(_BEFORE).otherwise(comments + pl.col("range"))
    fields = pl.concat_str("number", *LAYERS, separator="\t")
    end = pl.when("last").then(pl.lit("\n")).otherwise(pl.lit(""))
    return table.select(before + fields + "\n" + pl.col(_AFTER) + end).to_series()


def _with_documents(table: pl.DataFrame, rows: TokenRows) -> pl.Series:
    """The comments that were read, with what they lack: a `newdoc` where one of several files
    starts, and the fields that were added since."""
    corpus, opening = rows.corpus, table["opens"].arg_true()
    documents = table["document_number"].gather(opening).to_numpy()
    names = one_line(corpus.documents["document"].gather(documents))
    # One file may have sentences before its first `newdoc`, and they stay as they are.
    second = int(corpus.document_offsets[1])
    later = corpus.verbatim[_BEFORE].values(second, min(second + 1, corpus.n_tokens))
    is_joined = not later.str.contains("(?m)^# newdoc").all()
    comments: list[str] = []
    for name, facts, text in zip(
        names, facts_of(corpus, documents), table[_BEFORE].gather(opening), strict=True
    ):
        known = {"file", *map(fact_name, re.findall(r"(?m)^# meta::([^=\n]*)", text))}
        added = "".join(f"# meta::{k} = {v}\n" for k, v in facts.items() if k not in known)
        if newdoc := re.search(r"(?m)^# newdoc.*\n", text):
            text = text[: newdoc.end()] + added + text[newdoc.end() :]
        elif added or is_joined or comments:
            text = f"# newdoc id = {name}\n{added}{text}"
        comments.append(text)
    return table[_BEFORE].clone().scatter(opening, pl.Series(comments, dtype=pl.String))


def _with_ranges(table: pl.DataFrame, rows: TokenRows) -> pl.DataFrame:
    """With the `range` line before each multiword token, and which words are `in_range`."""
    lines, inside = pl.repeat("", table.height, eager=True), np.zeros(table.height, np.bool_)
    if found := Multiword.of(rows.corpus):
        ids = found.layer.ids[slice(*rows.span)]
        starts = np.flatnonzero(found.widths.take(ids))
        lasts = np.minimum(starts + found.widths[ids[starts]], table.height) - 1
        misc = (
            pl.when(table["space_after"].gather(lasts))
            .then(pl.lit("_"))
            .otherwise(pl.lit(_NO_SPACE))
        )
        numbers = map(table["number"].gather, (starts, lasts))
        forms = found.forms.gather(ids[starts])
        line = pl.format("{}-{}\t{}" + "\t_" * 7 + "\t{}\n", *numbers, forms, misc)
        lines = lines.scatter(starts, pl.select(line).to_series())
        inside[ranges(starts, lasts + 1)] = True
    return table.with_columns(range=lines, in_range=inside)


def _comments(rows: TokenRows) -> pl.Series:
    """For each token, the comments that a new file has before it."""
    corpus = rows.corpus
    starts, stops = (corpus.sentence_offsets[rows.sentences + k] for k in range(2))
    documents = containing(corpus.document_offsets, starts)
    names = one_line(corpus.documents["document"].gather(documents))
    numbers = pl.Series(rows.sentences - corpus.document_sentences[documents] + 1).cast(pl.String)
    lines = "# sent_id = " + names.str.replace_all(r"[\s/]", "_") + "-" + numbers + "\n# text = "
    lines += one_line(passages(corpus, starts, stops)) + "\n"
    opening = np.flatnonzero(starts == corpus.document_offsets[documents])
    headers = [
        f"# newdoc id = {name}\n"
        + "".join(f"# meta::{key} = {value}\n" for key, value in facts.items())
        for name, facts in zip(
            names.gather(opening), facts_of(corpus, documents[opening]), strict=True
        )
    ]
    lines = lines.scatter(opening, pl.Series(headers, dtype=pl.String) + lines.gather(opening))
    return rows.at_sentence_starts(lines)
