"""`read`, `from_texts` and `index`: the ways to get a `Corpus`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.storage import CORPUS, open_corpus
from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.options import ReadOptions
from lexiscope.runtime import store
from lexiscope.runtime.files import PathLike

if TYPE_CHECKING:
    from lexiscope.text.custom import Tokenizer

Source: TypeAlias = PathLike | Sequence[PathLike]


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
) -> Corpus:
    """Read texts, or open a stored corpus.

    Args:
        source: A file, folder, glob, zip or tar archive, or `-` for standard input; a list of
            these; or one stored corpus. Files may be compressed.
        input_format: `text` (the default), `tokens` or `tagged`.
        include: Read only the files whose name matches one of these globs.
        split: Start a new document at each line in which this regular expression matches.
        encoding: The files' encoding, if it should not be detected.
        keep_boilerplate: Keep Project Gutenberg's header and licence.
        tokenizer: A function, or its `module:name`, from a text to its tokens, as strings or as
            (start, stop) offsets.
        token_pattern: A regular expression whose matches are the tokens.

    What was left out is logged as a warning and kept in `corpus.notes`.
    """
    patterns = (include,) if isinstance(include, str) else tuple(include)
    options = ReadOptions(
        input_format, patterns, split, encoding, keep_boilerplate, tokenizer, token_pattern
    )
    sources = source_paths(source)
    if stored := [path for path in sources if is_stored(path)]:
        if len(sources) > 1:
            raise InputError(f"{stored[0]} is a stored corpus, so it must be the only source")
        if given := options.given():
            raise ParameterError(
                f"{', '.join(given)} cannot change the stored corpus {stored[0]}; "
                "give it when the texts are indexed"
            )
        return open_corpus(Path(stored[0]).expanduser())

    from lexiscope.formats.from_files import read_files  # a stored corpus needs no kernels

    return read_files(sources, options)


def from_texts(
    texts: Iterable[str | None],
    *,
    names: Iterable[str] | None = None,
    input_format: str | None = None,
    tokenizer: "Tokenizer | str | None" = None,
    token_pattern: str | None = None,
) -> Corpus:
    """Make a corpus with a document for each string.

    Args:
        texts: Strings, in a list, a Polars or pandas column, or any iterable; or a dict from
            names to strings. A missing value is an empty document.
        names: The documents' names; by default 1, 2, 3 and so on.
        input_format, tokenizer, token_pattern: As for `read`.

    >>> from_texts(["One text.", "Another."])
    <Corpus of 2 documents and 5 tokens; layers: word>
    """
    from lexiscope.formats.from_strings import read_strings

    options = ReadOptions(input_format, tokenizer=tokenizer, token_pattern=token_pattern)
    return read_strings(texts, names, options)


def index(source: Source, output: PathLike, **read_options: Any) -> Corpus:
    """Read texts as `read` does and store them in the folder `output`, with their index.

    An earlier store at `output` stays whole until the new one is; any other folder is refused.
    """
    store.check_target(Path(output), CORPUS)
    corpus = read(source, **read_options)
    corpus.save(output)
    return corpus


def as_corpus(given: Corpus | Source | Iterable[str | None], **read_options: Any) -> Corpus:
    """A corpus from itself, from a path or a list of `Path`s, or from a list of texts."""
    if isinstance(given, Corpus):
        if read_options:
            raise ParameterError(f"{', '.join(read_options)} does not apply to a corpus")
        return given
    paths = isinstance(given, list | tuple) and given and isinstance(given[0], os.PathLike)
    make: Any = read if paths or isinstance(given, str | os.PathLike) else from_texts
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
        return store.is_store(Path(path).expanduser())
    except (OSError, RuntimeError, ValueError):  # the walk over the files will say what is wrong
        return False
