"""`index`: from texts to a stored corpus, or onto the end of one."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.fields import SPEAKER
from lexiscope.corpus.storage import CORPUS, open_corpus
from lexiscope.corpus.views import view
from lexiscope.errors import InputError
from lexiscope.formats.options import LINE_FORMATS
from lexiscope.formats.reading import Source, is_stored, read_with, source_paths
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Mask, blocks, offsets_of
from lexiscope.runtime.cluster import Scheduler, resources
from lexiscope.runtime.files import PathLike, as_path
from lexiscope.runtime.memory import Size, current_budget
from lexiscope.runtime.notes import counted, listed, log

_ENOUGH_MEMORY = 3 << 30
"""More makes indexing no faster."""
_INHERITED = "token_pattern", "split", "keep_boilerplate", "name_pattern"
_CUTTING = "token_pattern", "tokenizer", "words_split"


def index(
    source: Source,
    output: PathLike,
    *,
    append: bool = False,
    memory: Size | None = None,
    scheduler: Scheduler = None,
    **read_options: Any,
) -> Corpus:
    """Read texts as `read` does and store them in the folder `output`, with their index.

    An earlier store at `output` stays whole until the new one is; any other folder is refused.
    If a run over many files is interrupted, the same call goes on where it stopped.

    Args:
        append: Add to the corpus at `output`, whose own texts are not read again. A document
            that it has already, by name and text, is left out.
        memory, scheduler: As for `frequencies`.
    """
    from lexiscope.formats.in_parts import read_in_parts

    target = as_path(output)
    store.check_target(target, CORPUS)
    memory = min(current_budget().limit, _ENOUGH_MEMORY) if memory is None else memory
    with resources(memory, scheduler), store.writing(target):
        old = open_corpus(target) if append and (target / store.HEADER).exists() else None
        if append and old is None:
            log.warning("There is no corpus at %s to add to, so this makes a new one.", target)
        if old is not None and not any(map(is_stored, source_paths(source))):
            read_options |= _inherited(old.settings, read_options)
        reader = partial(read_in_parts, target / store.UNFINISHED)
        corpus = read_with(reader, source, **read_options)
        if (whole := corpus if old is None else _appended(old, corpus)) is not old:
            whole.save(target)
        del corpus, whole  # Windows removes no file that is mapped
        shutil.rmtree(target / store.UNFINISHED, ignore_errors=True)
        return open_corpus(target)


def _inherited(settings: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The stored corpus's way of reading, where the call does not say."""
    kept = {name: settings[name] for name in _INHERITED if name in settings}
    if settings.get("input_format") in LINE_FORMATS:
        kept["input_format"] = settings["input_format"]
    return {name: value for name, value in kept.items() if not given.get(name)}


def _appended(old: Corpus, new: Corpus) -> Corpus:
    from lexiscope.corpus.joining import join

    ours, theirs = ({*corpus.layer_names} - {SPEAKER} for corpus in (old, new))
    if lacking := sorted(ours - theirs):
        raise InputError(
            f"the stored corpus has {listed(lacking)}, which the new texts lack; `annotate` them "
            "into a stored corpus of their own, and append that"
        )
    if lacking := sorted(theirs - ours):
        raise InputError(
            f"the new texts have {listed(lacking)}, which the stored corpus lacks; `annotate` "
            "that first, or `convert` them to plain text"
        )
    differing = [name for name in _CUTTING if old.settings.get(name) != new.settings.get(name)]
    formats = {corpus.settings.get("input_format") for corpus in (old, new)}
    if differing or formats == {"text", "tokens"}:
        raise InputError(
            f"the new texts are not cut into tokens as the stored ones are: their "
            f"{(differing or ['input_format'])[0].replace('_', ' ')} differs"
        )
    if (known := _known_documents(old, new)).any():
        names = new.documents["document"].filter(known).to_list()
        log.warning(
            "Left out %s already stored: %s", counted(len(names), "document"), listed(names)
        )
        if known.all():
            return old
        new = view(new, np.flatnonzero(~known))
    log.info("Added %s.", counted(new.n_documents, "document"))
    whole = join([old, new])
    sources = [*old.settings.get("source", ()), *new.settings.get("source", ())]
    return replace(whole, settings={**whole.settings, "source": list(dict.fromkeys(sources))})


def _known_documents(old: Corpus, new: Corpus) -> Mask:
    """Which new documents have the name and the text of a stored one."""

    def described(corpus: Corpus, row: str) -> pl.DataFrame:
        name = pl.col("document").str.replace(r" \(\d+\)$", "")  # as a second of that name is kept
        table = corpus.documents.select(name, size=np.diff(corpus.document_offsets))
        return table.with_row_index(row)

    pairs = described(old, "old").join(described(new, "new"), on=["document", "size"])
    known = np.zeros(new.n_documents, dtype=np.bool_)
    for first, last in blocks(offsets_of(pairs["size"].to_numpy()), 16 * BLOCK_TOKENS):
        some, texts = pairs[first:last], []
        for corpus, side in ((old, "old"), (new, "new")):
            rows, places = np.unique(some[side].to_numpy().astype(np.int64), return_inverse=True)
            texts.append(view(corpus, rows).texts().str.strip_chars().gather(places))
        known[some["new"].filter(texts[0] == texts[1]).to_numpy()] = True
    return known
