"""The report: one HTML file, with its charts inside, that needs no network and no script."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from lexiscope import __version__
from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields
from lexiscope.errors import InputError, require_at_least
from lexiscope.formats.word_lists import StopWords
from lexiscope.plots.output import svg
from lexiscope.plots.style import Chart
from lexiscope.reporting import sections
from lexiscope.reporting.writing_direction import direction
from lexiscope.runtime.files import PathLike, check_writable, replacing
from lexiscope.runtime.notes import listed, quiet


def report(
    corpus: Corpus,
    output: PathLike,
    *,
    title: str | None = None,
    top: int = 25,
    stopwords: StopWords = None,
    by: Fields = (),
) -> Path:
    """Write a report on a corpus's size, words, keywords, collocations and topics, with example
    lines and a map of the documents.

    Args:
        title: By default, the name of the source.
        top: Rows in each list.
        stopwords: The stop list for the list of content words. By default it is that of the
            language whose stop words cover most of the text.
        by: The field whose groups get keywords. By default the first with a few shared values, or
            else each of up to 40 documents.
    """
    require_at_least(1, top=top)
    check_writable(output)
    if not corpus.document_words.any():
        raise InputError("there are no words to report on")
    sources = _source_names(corpus)
    # Charts are drawn outside the interpreter, so a thread of their own overlaps the analyses.
    with quiet(), ThreadPoolExecutor(1) as pool:

        def draw(chart: Chart) -> Future[str]:
            return pool.submit(svg, chart)

        page = _template().render(
            title=title or (sources[0] if len(sources) == 1 else "Corpus report"),
            version=__version__,
            corpus=corpus,
            settings=_settings(corpus),
            **sections.gather(corpus, top, stopwords, by, draw),
        )
    with replacing(output) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    return Path(output)


def _source_names(corpus: Corpus) -> list[str]:
    """The sources without their folders, which a colleague has no need to see."""
    sources = corpus.settings.get("source", [])
    return ["standard input" if name == "-" else Path(name).resolve().name for name in sources]


def _settings(corpus: Corpus) -> dict[str, Any]:
    settings = dict(corpus.settings)
    settings.pop("default_format", None)
    if "source" in settings:
        settings["source"] = listed(_source_names(corpus))
    if "encoding" in corpus.documents:
        settings["encoding"] = sorted(corpus.documents["encoding"].drop_nulls().unique())
    return settings


def _number(value: Any, decimals: int = 0) -> str:
    return "–" if value is None or math.isnan(value) else f"{value:,.{decimals}f}"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lexiscope.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = _number
    environment.filters["direction"] = direction
    environment.filters["drawing"] = lambda drawn: Markup(drawn.result())
    return environment.get_template("report.html")
