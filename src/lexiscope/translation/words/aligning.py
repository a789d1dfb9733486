"""`align_words`: which word of each pair translates which."""

from collections.abc import Sequence

import polars as pl

from lexiscope.errors import (
    InputError,
    ParameterError,
    require_choice,
    require_within,
)
from lexiscope.formats.parallel.reading import Pairs, is_running_text, read_pairs
from lexiscope.runtime import store
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import log
from lexiscope.translation.bitext import LONGEST, Bitext, Links, bitext_of
from lexiscope.translation.words.aligner import ALIGNER, Aligner, as_aligner, new_links, trained
from lexiscope.translation.words.methods import (
    DEFAULT_METHOD,
    GROWN,
    METHODS,
    SYMMETRIZATIONS,
    Settings,
)

_MOST_ITERATIONS = 1000
_UNSPACED = r"[\p{Han}\p{Hiragana}]{7,}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20,}"


def align_words(
    pairs: Pairs,
    *,
    method: str = DEFAULT_METHOD,
    symmetrize: str | None = None,
    threshold: float = 0.5,
    iterations: int | None = None,
    train: Pairs | None = None,
    model: Aligner | PathLike | None = None,
    save: PathLike | None = None,
    tokenize: bool = False,
    case_sensitive: bool = False,
    count_repeats: bool = False,
    max_length: int = 500,
    languages: str | Sequence[str] = (),
    encoding: str | None = None,
) -> pl.DataFrame:
    """Link the words of each pair, by a model that is learnt from the pairs themselves.

    Args:
        pairs, languages, encoding: As for `read_pairs`.
        method: `fertility`, `joint`, `hmm`, `diagonal`, `ibm2` or `ibm1`.
        symmetrize: How the two directions become one: `grow-diag-final-and`, `grow-diag`,
            `intersection`, `union` or `posterior`. `forward` gives each target word one link at
            most, and `reverse` each source word. By default `posterior` for `fertility` and
            `joint`, and otherwise `grow-diag-final-and`.
        threshold: For `posterior`, the mean probability that a link must have.
        iterations: Rounds of EM for the method's last model.
        train: More pairs to learn from, which are not in the result.
        model: Align by this model, with its settings, and learn nothing.
        save: Store the model in this folder.
        tokenize: Cut running text into tokens. Otherwise a token is what stands between spaces,
            unless the text is written without them.
        case_sensitive: Take tokens exactly as they are written.
        count_repeats: In `ibm1` and `ibm2`, count a word each time that a sentence has it, as
            Brown et al. do, and not once, as NLTK does.
        max_length: A pair with more tokens on a side gets no links.

    Returns:
        A row for each pair: its `source` and `target` with spaces between the tokens, and its
        `links` as `i-j`, where i and j count the source's and the target's tokens from 0.

    >>> pairs = [("das Haus", "the house"), ("das Buch", "the book"), ("ein Buch", "a book")]
    >>> align_words(pairs)["links"].to_list()
    ['0-0 1-1', '0-0 1-1', '0-0 1-1']
    """
    settings = Settings(method, iterations, case_sensitive, tokenize, count_repeats)
    _check(settings, symmetrize, max_length)
    if not 0 < threshold < 1:
        raise ParameterError(f"threshold must be between 0 and 1, got {threshold}")
    if model is not None:
        if train is not None or save is not None or settings._replace(tokenize=False) != Settings():
            raise ParameterError("a model has its settings and learns no more; leave those out")
        model = as_aligner(model)
        settings, tokenize = model.settings, tokenize or model.settings.tokenize
    symmetrize = symmetrize or settings.best_symmetrization
    if save is not None:
        store.check_target(save, ALIGNER)
    table = read_pairs(pairs, languages=languages, encoding=encoding)
    size = table.height
    if not tokenize and is_unspaced(table):
        if model is None:
            tokenize, settings = True, settings._replace(tokenize=True)
            log.warning("Cut the text into tokens, as it has no spaces; --format table shows them.")
        else:
            log.warning("The text has no spaces between its words; --tokenize would cut it.")
    sources = table["source"]
    if not tokenize and is_running_text(sources) and sources.str.contains(r"\w[.,?]").any():
        log.info("Links count what stands between spaces; --tokenize would part the punctuation.")
    if train is not None:
        table = pl.concat([table, read_pairs(train, languages=languages, encoding=encoding)])
    whole = _bitext(table, tokenize)
    usable = whole.alignable(max_length)
    if model is not None:
        links = new_links(model, usable, symmetrize, threshold)
    else:
        learnt, estimation = trained(usable, settings, symmetrize)
        links = estimation.links(symmetrize, threshold, size)
        if save is not None:
            learnt.save(save)
    if tokenize:
        table = pl.DataFrame({name: side.texts() for name, side in whole._asdict().items()})
    spaced = table.head(size).select(pl.all().str.replace_all("  +", " "))
    return spaced.with_columns(links=links.texts(size))


def train_aligner(
    pairs: Pairs,
    *,
    method: str = DEFAULT_METHOD,
    symmetrize: str | None = None,
    iterations: int | None = None,
    tokenize: bool = False,
    case_sensitive: bool = False,
    count_repeats: bool = False,
    max_length: int = 500,
    languages: str | Sequence[str] = (),
    encoding: str | None = None,
) -> Aligner:
    """The model that `align_words` learns. With `forward` or `reverse`, in that direction alone."""
    settings = Settings(method, iterations, case_sensitive, tokenize, count_repeats)
    _check(settings, symmetrize, max_length)
    table = read_pairs(pairs, languages=languages, encoding=encoding)
    settings = settings._replace(tokenize=tokenize or is_unspaced(table))
    bitext = _bitext(table, settings.tokenize)
    return trained(bitext.alignable(max_length), settings, symmetrize or GROWN)[0]


def default_links(usable: Bitext, model: Aligner | PathLike | None = None) -> Links:
    """For phrases and renderings, which gain from having more links."""
    if model is not None:
        return new_links(as_aligner(model), usable, GROWN, 0.5)
    return trained(usable, Settings(), GROWN)[1].links(GROWN, 0.5)


def is_unspaced(pairs: pl.DataFrame) -> bool:
    """Whether much of a side is in runs of Chinese, Thai or the like too long to be words."""
    text = pl.all().gather_every(pairs.height // 2000 + 1).str.join(" ")
    in_runs = text.str.extract_all(_UNSPACED).list.join("").str.len_chars()
    return any(pairs.select(in_runs > 0.25 * text.str.len_chars()).row(0))


def _bitext(table: pl.DataFrame, tokenize: bool) -> Bitext:
    if table.is_empty():
        raise InputError("there are no pairs")
    return bitext_of(table, tokenize=tokenize)


def _check(settings: Settings, symmetrize: str | None, max_length: int) -> None:
    require_choice("method", settings.method, METHODS)
    require_choice("symmetrization", symmetrize or GROWN, SYMMETRIZATIONS)
    require_within(1, _MOST_ITERATIONS, iterations=settings.iterations)
    require_within(1, LONGEST, max_length=max_length)
