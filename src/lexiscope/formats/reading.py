"""`read` and `from_texts`: the ways to get a `Corpus`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import as_list
from lexiscope.corpus.storage import open_corpus
from lexiscope.errors import ParameterError
from lexiscope.formats.metadata import with_folders, with_name_fields, with_table
from lexiscope.formats.options import ReadOptions
from lexiscope.formats.tables.reading import is_frame
from lexiscope.formats.texts_or_paths import are_paths, listed_out, refuse_file_names
from lexiscope.runtime import store
from lexiscope.runtime.files import PathLike

if TYPE_CHECKING:
    from lexiscope.formats.from_files import PartReader
    from lexiscope.text.custom import Tokenizer

type Source = PathLike | Sequence[PathLike]


def read(
    source: Source,
    *,
    input_format: str | None = None,
    include: str | Sequence[str] = (),
    split: str | None = None,
    encoding: str | None = None,
    keep_boilerplate: bool = False,
    tokenizer: "Tokenizer | str | None" = None,
    token_pattern: str | None = None,
    text_column: str | None = None,
    columns: str | Sequence[str] = (),
    on_error: str = "skip",
    metadata: Any = None,
    name_pattern: str | None = None,
    where: str | Sequence[str] = (),
    running_text: str = "text",
) -> Corpus:
    """Read texts, or open a stored corpus.

    Args:
        source: A file, folder, glob, zip or tar archive, stored corpus, or `-` for standard
            input; or a list of these. Files may be compressed.
        input_format: By default each file's ending tells it; `docs/reading.md` lists them.
        include: Read only the files whose name matches one of these globs.
        split: Start a new document at each line in which this regular expression matches.
        encoding: The files' encoding, if it should not be detected.
        keep_boilerplate: Keep Project Gutenberg's header and licence.
        tokenizer: A function, or its `module:name`, from a text to its tokens, as strings or as
            (start, stop) offsets.
        token_pattern: A regular expression whose matches are the tokens.
        text_column: The column with the texts in a table of documents, if it is not obvious.
        columns: The layers in the columns of `iob` or `vrt`, such as `word,lemma,xpos`; `-`
            leaves one out.
        on_error: `skip` a damaged or malformed file among others, and name it; or `stop`.
        metadata: A table, or its file, with a row of fields for each document.
        name_pattern: Take fields from the file names, as in `{year}-{president}.txt`.
        where: Keep the documents that meet these conditions; see `Corpus.where`.
        running_text: `tokens` takes as cut already whatever would be read as running text.

    What was left out is logged as a warning and kept in `corpus.notes`.
    """
    return read_with(
        None,
        source,
        input_format=input_format,
        include=include,
        split=split,
        encoding=encoding,
        keep_boilerplate=keep_boilerplate,
        tokenizer=tokenizer,
        token_pattern=token_pattern,
        text_column=text_column,
        columns=columns,
        on_error=on_error,
        metadata=metadata,
        name_pattern=name_pattern,
        where=where,
        running_text=running_text,
    )


def read_with(
    reader: "PartReader | None",
    source: Source,
    *,
    include: str | Sequence[str] = (),
    columns: str | Sequence[str] = (),
    metadata: Any = None,
    name_pattern: str | None = None,
    where: str | Sequence[str] = (),
    **others: Any,
) -> Corpus:
    """`read`, with a `reader` of the listed files if they are not to be read all at once."""
    if is_frame(source):
        raise ParameterError("read takes files; for a table in memory use from_texts")
    names = columns.replace(",", " ").split() if isinstance(columns, str) else columns
    options = ReadOptions(include=tuple(as_list(include)), columns=tuple(names), **others)
    side_table = [os.fspath(metadata)] if isinstance(metadata, str | os.PathLike) else []
    corpus = _from_sources(source_paths(source), options, side_table, reader)
    if name_pattern is not None:
        corpus = with_name_fields(corpus, name_pattern)
    if metadata is not None:
        corpus = with_table(corpus, metadata)
    described = {"name_pattern": name_pattern, "metadata": side_table and Path(side_table[0]).name}
    settings = {**corpus.settings, **{name: value for name, value in described.items() if value}}
    encoding_last = sorted(corpus.documents.columns, key=lambda name: name == "encoding")
    corpus = replace(corpus, documents=corpus.documents[encoding_last], settings=settings)
    return corpus.where(*as_list(where)) if where else corpus


def _from_sources(
    sources: list[str], options: ReadOptions, not_texts: list[str], reader: "PartReader | None"
) -> Corpus:
    stored = {path: open_corpus(path) for path in sources if is_stored(path)}
    files = [path for path in sources if path not in stored]
    if files:
        from lexiscope.formats.from_files import read_files  # a stored corpus needs no kernels

        stored[" ".join(files)] = with_folders(read_files(files, options, not_texts, reader))
    elif given := options.given():
        raise ParameterError(
            f"{', '.join(given)} cannot change the stored corpus {sources[0]}; "
            "give it when the texts are indexed"
        )
    if len(stored) == 1:
        return next(iter(stored.values()))
    from lexiscope.corpus.joining import join

    short = {Path(path).stem: corpus for path, corpus in stored.items()}
    return join(short if len(short) == len(stored) else stored)


def from_texts(
    texts: Any,
    *,
    names: Iterable[str] | None = None,
    text_column: str | None = None,
    input_format: str | None = None,
    tokenizer: "Tokenizer | str | None" = None,
    token_pattern: str | None = None,
) -> Corpus:
    """Make a corpus with a document for each string.

    Args:
        texts: Strings, in a list, a column or any iterable; a dict from names to strings; a
            table of Polars, pandas or Arrow, whose other columns become fields; or spaCy `Doc`s,
            with their annotation. A missing value is an empty document.
        names: The documents' names; by default 1, 2, 3 and so on.
        text_column, input_format, tokenizer, token_pattern: As for `read`.

    >>> from_texts(["One text.", "Another."])
    <Corpus of 2 documents and 5 tokens; layers: word>
    """
    from lexiscope.formats.from_strings import read_strings

    options = ReadOptions(
        input_format, tokenizer=tokenizer, token_pattern=token_pattern, text_column=text_column
    )
    refuse_file_names(
        texts := listed_out(texts), whole=False, as_files="use lexiscope.read({path})"
    )
    return read_strings(texts, names, options)


def as_corpus(given: Corpus | PathLike | Iterable[PathLike | None], **read_options: Any) -> Corpus:
    """A corpus from itself, from a path or a list of `Path`s, or from a list of texts."""
    if isinstance(given, Corpus):
        if read_options:
            raise ParameterError(f"{', '.join(read_options)} does not apply to a corpus")
        return given
    make: Any = read
    if not (isinstance(given, str) or are_paths(given := listed_out(given))):
        refuse_file_names(given)
        make = from_texts
    return make(given, **read_options)


def source_paths(source: Source) -> list[str]:
    several = [source] if isinstance(source, str | os.PathLike) else source
    try:
        paths = [os.fspath(path) for path in several]
    except TypeError as error:
        raise ParameterError(f"a source is a path or a list of paths, not {source!r}") from error
    if not paths:
        raise ParameterError("the list of sources is empty")
    return paths


def is_stored(path: str) -> bool:
    try:
        return store.is_store(path)
    except OSError, RuntimeError, ValueError:  # the walk over the files will say what is wrong
        return False
