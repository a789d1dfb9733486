"""Chunks and entities in CoNLL-U's last field, as `Chunk=B-NP|NER=B-PER`."""

import polars as pl

from lexiscope.corpus.builder import Column
from lexiscope.corpus.layer import NO_VALUE
from lexiscope.formats.annotated.span_tags import standard_tags
from lexiscope.formats.blocks.building import listed_column

KEYS = {"chunk": "Chunk", "entity": "NER"}


def _entry(key: str) -> str:
    """What precedes a key's entry, and its value. Beyond a tab are further columns."""
    return rf"^((?:[^\t]*\|)?){key}=([^|\t]*)"


def _tags(misc: pl.Series, key: str) -> pl.Series:
    values = misc.str.extract(_entry(key), 2).str.strip_chars().replace("", None)
    written = values.drop_nulls().unique(maintain_order=True).to_list()
    return values.replace(written, standard_tags(written, bare=True)).fill_null(NO_VALUE)


def span_layers(misc: Column) -> dict[str, Column]:
    """The layers of which any word has a tag."""
    types, layers = misc.types, {}
    text = types.text[: types.offsets[types.size]].tobytes()
    for name, key in KEYS.items():
        if f"{key}=".encode() in text and ((tags := _tags(types.strings(), key)) != NO_VALUE).any():
            layers[name] = listed_column(tags.to_list(), misc.ids)
    return layers


def with_tags(misc: pl.Series, tags: pl.Series, key: str) -> pl.Series:
    """The fields with these tags. An entry keeps its place, and its spelling if it is unchanged."""
    field, tag, entry = pl.lit(misc), pl.lit(tags), _entry(key)
    before, after = field.str.extract(entry, 1), field.str.replace(entry, "")
    without = (before + after.str.strip_prefix("|")).str.replace(r"\|(\t|$)", "$1")
    return pl.select(
        pl.when(tag == _tags(misc, key))
        .then(field)
        .when(tag == NO_VALUE)
        .then(without.str.replace(r"^(\t|$)", "_$1"))
        .when(before.is_not_null())
        .then(before + f"{key}=" + tag + after)
        .otherwise(f"{key}=" + tag + ("|" + field).str.replace(r"^\|_(\t|$)", "$1"))
    ).to_series()
