"""A corpus to a file in any of the formats that can hold it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from lexiscope.corpus.brackets import chunks_of_trees, trees_of_spans
from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import NO_VALUE, Layer
from lexiscope.corpus.storage import CORPUS
from lexiscope.errors import InputError, ParameterError, require_choice
from lexiscope.formats.annotated import conllu, iob, trees, vrt
from lexiscope.formats.annotated.column_names import SPAN_LAYERS
from lexiscope.formats.annotated.token_rows import TokenRows
from lexiscope.formats.options import format_by_ending
from lexiscope.formats.sources.streams import plain_name
from lexiscope.formats.tables.writing import write_stream
from lexiscope.formats.targets import OUTPUT_FORMATS, writing_bytes
from lexiscope.runtime import store
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, listed, log, progress
from lexiscope.text.spans import SCHEMES

STORED = ".lsx"
_KEEP_FIELDS = ("conllu", "vrt", "jsonl", "parquet")
_BREAKS = r"[\t\r\n]|^ +$"
_RESPELT = {
    "tokens": {"word": r"[ \t\r\n]"},
    "tagged": {"word": r"[ \t\r\n]", "xpos": r"[ \t\r\n]|/.", "upos": r"[ \t\r\n]|/."},
    "trees": {"word": r"[\x00- ]", "xpos": r"[\x00- ]|^[(){}\[\]]$"},
}
"""The values that a format cannot hold as they are. No format of lines holds `_BREAKS`."""


def output_format_of(output: PathLike, output_format: str | None) -> str:
    """The format named or else that of the ending; `STORED` for a stored corpus."""
    name = plain_name(str(output))
    if output_format is None and Path(output).suffix.lower() == STORED:
        store.check_target(output, CORPUS)
        return STORED
    by_ending = {".txt": "text", ".conll": "iob", ".tok": "tokens"}.get(Path(name).suffix.lower())
    if (found := output_format or by_ending or format_by_ending(name)) is None:
        raise ParameterError(f"cannot tell the format of {output}; name it with --output-format")
    require_choice("output format", found, OUTPUT_FORMATS)
    return found


def convert(
    corpus: Corpus, output: PathLike, *, output_format: str | None = None, scheme: str = "iob2"
) -> None:
    """Write a corpus as one file. A warning names whatever the format cannot hold.

    Args:
        output: A file, which is compressed if its ending says so; `-`; or a name ending in
            `.lsx`, for a stored corpus.
        output_format: `conllu`, `iob`, `tagged`, `trees`, `vrt`, `tokens`, `text`, or a table of
            the documents and their fields as `jsonl` or `parquet`. By default, by the ending.
        scheme: How `iob` marks spans: `iob2`, `iob1` or `bioes`.
    """
    name = output_format_of(output, output_format)
    require_choice("scheme", scheme, SCHEMES)
    if name == STORED:
        corpus.save(output)
        return
    corpus = _with_spans_as(corpus, name)
    kept, needed, lines = _writer(corpus, name, scheme)
    if lacking := [layer for layer in needed if layer not in corpus.layers]:
        raise InputError(
            f"{name} needs the layer {lacking[0]}; there is only {listed(list(corpus.layers), 20)}"
        )
    with writing_bytes(output) as file:
        if lines is None:
            texts = corpus.texts().str.strip_chars_start()
            if name == "text":
                file.write((texts + "\n").str.join("\n").item().encode())
            else:
                table = corpus.documents.rename({"text": "text_field"}, strict=False)
                table = table.with_columns(texts)
                write_stream(table, file, name, for_spreadsheets=False)
        else:
            file.write(vrt.vrt_header(corpus).encode() * (name == "vrt"))
            file.writelines(_written(corpus, lines))
    _tell_losses(corpus, name, list(kept), has_lines=lines is not None)


def _tell_losses(corpus: Corpus, name: str, kept: list[str], *, has_lines: bool) -> None:
    lost = [layer for layer in corpus.layers if layer not in kept]
    fields = [f for f in corpus.documents.columns if f not in ("document", "file", "encoding")]
    if name not in _KEEP_FIELDS and fields:
        lost.append(f"the documents' fields ({listed(fields)})")
    if lost:
        log.warning("The format %s has no place for %s.", name, listed(lost, 20))
    if not has_lines:
        return
    if empty := int((np.diff(corpus.document_offsets) == 0).sum()):
        log.warning("Left out %s with no text.", counted(empty, "document"))
    for layer_name in corpus.layers.keys() & set(kept) - {"misc"}:
        layer, pattern = corpus.layers[layer_name], _RESPELT.get(name, {}).get(layer_name, _BREAKS)
        is_odd = layer.vocabulary.str.contains(pattern).to_numpy()
        if is_odd.any() and (odd := layer.ids[is_odd[layer.ids]]).size:
            log.warning(
                "Respelt the %s of %s, such as %r, which the format %s cannot hold.",
                *(layer_name, counted(odd.size, "token"), layer.vocabulary[int(odd[0])], name),
            )


def _with_spans_as(corpus: Corpus, name: str) -> Corpus:
    """Trees become chunks for `iob`, and chunks or entities become trees for `trees`."""
    spans = [layer for layer in SPAN_LAYERS if layer in corpus.layers]
    if name == "iob" and "tree" in corpus.layers and not spans:
        return replace(corpus, layers={**corpus.layers, "chunk": chunks_of_trees(corpus)})
    if name == "trees" and spans and "tree" not in corpus.layers:
        layers = {
            "xpos": Layer(np.zeros(corpus.n_tokens, np.uint8), pl.Series([NO_VALUE])),
            **corpus.layers,
        }
        layers["tree"] = trees_of_spans(corpus, spans[0])
        del layers[spans[0]]
        return replace(corpus, layers=layers)
    return corpus


_Lines = Callable[[TokenRows], pl.Series]


def _writer(
    corpus: Corpus, name: str, scheme: str
) -> tuple[Iterable[str], Iterable[str], _Lines | None]:
    """The layers that a format keeps and needs, and what makes its lines."""
    tagged = [
        "word",
        "upos" if "upos" in corpus.layers and "xpos" not in corpus.layer_names else "xpos",
    ]
    columns = iob.iob_layers(corpus)
    writers: dict[str, tuple[Iterable[str], Iterable[str], _Lines | None]] = {
        "conllu": (conllu.CONLLU_LAYERS, (), conllu.conllu_lines),
        "iob": (columns, () if columns[1:] else ["entity"], partial(iob.iob_lines, scheme=scheme)),
        "trees": (trees.TREE_LAYERS, trees.TREE_LAYERS, trees.tree_lines),
        "vrt": (corpus.layers, (), vrt.vrt_lines),
        "tagged": (tagged, tagged, partial(_sentence_lines, layers=tagged)),
        "tokens": (["word"], (), partial(_sentence_lines, layers=["word"])),
    }
    return writers.get(name, (["word"], (), None))


def _sentence_lines(rows: TokenRows, layers: list[str]) -> pl.Series:
    # A no-break space keeps a token with a space in it one token.
    word, *tags = map(pl.col, layers)
    if tags:  # a reader splits a token at its last slash
        word, tags = trees.escaped_slashes(word), [tags[0].str.replace_all(r"/(.)", "∕$1")]
    token = pl.concat_str(word, *tags, separator="/").str.replace_all(" ", "\u00a0", literal=True)
    end = pl.when("last").then(pl.lit("\n")).otherwise(pl.lit(" "))
    return rows.table(layers).select(token + end).to_series()


def _written(corpus: Corpus, lines: _Lines) -> Iterator[bytes]:
    with progress("Writing", corpus.n_tokens) as advance:
        for rows in TokenRows.all_of(corpus):
            yield lines(rows).str.join("").cast(pl.Binary).item()
            advance(rows.span[1] - rows.span[0])
