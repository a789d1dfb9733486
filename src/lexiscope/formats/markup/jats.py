"""JATS, the XML of journal articles: its front matter gives fields, and is mostly no text."""

from lexiscope.formats.markup.tei_header import XML
from lexiscope.formats.markup.walking import Element, line_of, name_of

_TEXT = ("article-title", "subtitle", "abstract", "trans-abstract")


def is_article(root: Element) -> bool:
    return name_of(root) == "article" and root.find("{*}front/{*}article-meta") is not None


def facts_of(article: Element) -> dict[str, str | None]:
    about = article.find("{*}front/{*}article-meta")
    name = about.find("{*}contrib-group/{*}contrib//{*}surname/..")
    parts = () if name is None else (name.find("{*}given-names"), name.find("{*}surname"))
    return {
        "title": line_of(about.find("{*}title-group/{*}article-title")),
        "author": " ".join(filter(None, map(line_of, parts))),
        "date": min(map(line_of, about.iterfind("{*}pub-date/{*}year")), default=None),
        "journal": line_of(article.find("{*}front//{*}journal-title")),
        "language": article.get(f"{XML}lang"),
    }


def strip_metadata(article: Element) -> None:
    """Leave only titles and abstracts in the front matter, also of reviews and replies."""
    for front in list(article.iter("{*}front", "{*}front-stub")):
        about = next(front.iterchildren("{*}article-meta"), front)
        parts = [*about.iterfind("{*}title-group/*"), *about]
        front[:] = [part for part in parts if name_of(part) in _TEXT]
    for identifier in list(article.iter("{*}object-id")):
        identifier.clear(keep_tail=True)
