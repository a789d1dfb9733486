"""Spelling in one call."""

from typing import Any

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError
from lexiscope.formats.targets import writing_bytes
from lexiscope.runtime.files import PathLike
from lexiscope.spelling.rewriting import read_exactly
from lexiscope.spelling.speller import Speller, check_error_rate


def spell(
    texts: Corpus | str,
    reference: Corpus | None = None,
    *,
    model: Any = None,
    words: Any = None,
    errors: Any = None,
    error_rate: float = 0.005,
    real_words: bool = True,
    unknown: bool = False,
    context: int = 5,
) -> pl.DataFrame:
    """Suggest corrections: `Speller.check`, by a `Speller` of these parameters."""
    check_error_rate(error_rate)
    speller = Speller(reference, model=model, words=words, errors=errors)
    return speller.check(
        texts, error_rate=error_rate, real_words=real_words, unknown=unknown, context=context
    )


def rewrite(
    speller: Speller,
    source: PathLike,
    output: PathLike,
    *,
    encoding: str | None = None,
    error_rate: float = 0.005,
    real_words: bool = True,
) -> None:
    """Write a corrected copy of a plain text file, with its encoding, line ends and spacing."""
    text, name = read_exactly(source, encoding)
    try:
        data = speller.correct(text, error_rate=error_rate, real_words=real_words).encode(name)
    except UnicodeEncodeError as error:
        raise InputError(
            f"a correction has {error.object[error.start]}, which {name} lacks; save the file "
            "as UTF-8 first"
        ) from None
    with writing_bytes(output) as file:
        file.write(data)
