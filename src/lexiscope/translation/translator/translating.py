"""`translate`, and the scores of translations."""

import os
from collections.abc import Iterable
from itertools import compress

import numpy as np
import polars as pl

from lexiscope.errors import InputError, require_within
from lexiscope.formats.from_strings import as_column
from lexiscope.formats.parallel.reading import lines_of
from lexiscope.formats.texts_or_paths import refuse_file_names
from lexiscope.formats.word_lists import text_of
from lexiscope.learn.fingerprints import USUAL_REPEATS, tell_of_unseen, unseen_in
from lexiscope.runtime.arrays import blocks
from lexiscope.runtime.extras import from_extra
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, log
from lexiscope.translation.bitext import LONGEST, Side, warn_of
from lexiscope.translation.translator import tokens
from lexiscope.translation.translator.decoding import FIRST_WEIGHTS, Decoder
from lexiscope.translation.translator.search import MOST_DISTORTION
from lexiscope.translation.translator.training import Translator, load_translator

type Lines = os.PathLike[str] | str | Iterable[str | None]
"""A `Path` with a sentence a line, a string of such lines, or a list of sentences."""
_MOST_BEAM, _MOST_BEST = 5000, 1000
_PATHS_EACH = 30
"""Many paths give the same words, so an n-best list looks at this many times n."""


def translate(
    model: Translator | PathLike,
    source: Lines,
    *,
    n_best: int = 1,
    beam: int = 200,
    distortion_limit: int | None = None,
    features: bool = False,
    encoding: str | None = None,
) -> pl.DataFrame:
    """Translate phrase by phrase. It is for study and for small domains, not for general text.

    Args:
        model: From `train_translator`, or its folder.
        source: A `Path` with a sentence a line, a string of such lines, or a list of sentences.
        n_best: Give up to this many different translations of each line.
        beam: How many hypotheses are tried for each number of words translated.
        distortion_limit: The longest jump in the source; 0 keeps its order. By default the model's.
        features: Give each feature's value too. `score` is their sum, by the model's `weights`.

    Returns:
        A row for each line, or each of its best: `line`, `rank`, `translation`, `score`, and how
        many words were `unknown` and so passed through.
    """
    require_within(1, _MOST_BEAM, beam=beam)
    require_within(1, _MOST_BEST, n_best=n_best)
    require_within(0, MOST_DISTORTION, distortion_limit=distortion_limit)
    model = model if isinstance(model, Translator) else load_translator(model)
    limit = model.distortion_limit if distortion_limit is None else distortion_limit
    if (lines := source_lines(source, encoding)).is_empty():
        raise InputError("there is no text to translate")
    side = _tokenized(model, lines)
    is_long = side.lengths > LONGEST
    warn_of(is_long, f"Left as it is {{}} of over {LONGEST:,} tokens", "sentence")
    left = pl.DataFrame({"translation": lines, "unknown": side.lengths}).with_row_index("line", 1)
    side = side.emptied(is_long)
    parts = []
    for first, last in blocks(side.offsets, max((1 << 18) // n_best**2, 1 << 10)):
        if (part := side.select(np.arange(first, last))).ids.size:
            table = _translated(model, part, beam, limit, n_best)
            parts.append(table.with_columns(pl.col("line") + first + 1))
    schema = {"line": pl.Int64, "translation": pl.String, "score": pl.Float64, "unknown": pl.Int64}
    names = [name for name in FIRST_WEIGHTS if name != "unknown"]
    empty = pl.DataFrame(schema={**schema, **dict.fromkeys(names, pl.Float64)})
    table = pl.concat([empty, *parts], how="diagonal_relaxed")
    written = tokens.capitalized_like(table["translation"], lines.gather(table["line"] - 1))
    table = table.with_columns(translation=written).unique(
        ["line", "translation"], keep="first", maintain_order=True
    )
    table = pl.concat([table, left.filter(side.lengths == 0)], how="diagonal_relaxed")
    rank = pl.int_range(1, pl.len() + 1).over("line").alias("rank")
    table = table.sort("line", maintain_order=True).select("line", rank, pl.exclude("line"))
    if unknown := table.filter(rank=1)["unknown"].sum():
        log.info("Passed %s through.", counted(int(unknown), "unknown word"))
    return table.filter(pl.col("rank") <= n_best).drop([] if features else names)


def _tokenized(model: Translator, lines: pl.Series) -> Side:
    return tokens.cut(lines if model.tokenize else tokens.spaced(lines), tokenize=model.tokenize)[0]


def _translated(model: Translator, side: Side, beam: int, limit: int, n_best: int) -> pl.DataFrame:
    decoder = Decoder(model.phrases, model.lm, side, model.max_phrase)
    found = decoder.decode(model.weights, beam, limit, 1 if n_best == 1 else n_best * _PATHS_EACH)
    return pl.DataFrame(
        {
            "line": found.sentences,
            "translation": model.spacing.written(found.tokens),
            "score": found.scores.round(5),
            **dict(zip(FIRST_WEIGHTS, found.features.T, strict=True)),
        }
    ).cast({"unknown": pl.Int64})


def source_lines(given: Lines, encoding: str | None = None) -> pl.Series:
    if isinstance(given, os.PathLike):
        return lines_of(text_of(os.fspath(given), encoding))
    refuse_file_names(given, whole=False, as_files="give it as one pathlib.Path")
    return lines_of(given) if isinstance(given, str) else as_column(given).fill_null("")


def score_translations(
    translations: pl.DataFrame | Lines,
    *references: Lines,
    model: Translator | None = None,
    source: Lines | None = None,
) -> pl.DataFrame:
    """BLEU and chrF from 0 to 100 by sacreBLEU, each with the signature to quote beside it.

    Args:
        translations: The table of `translate`, or lines as `translate` takes them.
        references: One or more sets of lines that go with them.
        model, source: What made the translations, and from what. If the model was trained on over
            5% of that, `bleu_unseen` and `chrf_unseen` follow, on the rest.
    """
    sacrebleu = from_extra("bleu", "sacrebleu")
    if isinstance(translations, pl.DataFrame):
        translations = translations.filter(rank=1)["translation"]
    found, wanted = (
        source_lines(translations).to_list(),
        [source_lines(own).to_list() for own in references],
    )
    if not (found and wanted):
        raise InputError("a score needs translations and their references")
    for own in wanted:
        if len(own) != len(found):
            raise InputError(
                f"there are {counted(len(found), 'translation')} but references for {len(own):,}"
            )
    metrics = {"bleu": sacrebleu.BLEU(force=True), "chrf": sacrebleu.CHRF()}

    def scores(ending: str, ours: list[str], *theirs: list[str]) -> list[tuple[str, float, str]]:
        return [
            (name + ending, metric.corpus_score(ours, theirs).score, str(metric.get_signature()))
            for name, metric in metrics.items()
        ]

    rows = scores("", found, *wanted)
    if model is not None and source is not None:
        wording = _tokenized(model, source_lines(source)).wording()
        if len(wording) != len(found):
            raise InputError(f"the source has {counted(len(wording), 'line')}, not {len(found):,}")
        if not (is_unseen := unseen_in(model.fingerprints, wording, "line", USUAL_REPEATS)).all():
            more = scores("_unseen", *(list(compress(own, is_unseen)) for own in (found, *wanted)))
            tell_of_unseen(is_unseen, "line", {name: value for name, value, _ in more})
            rows += more
    return pl.DataFrame(rows, schema=["metric", "value", "signature"], orient="row")
