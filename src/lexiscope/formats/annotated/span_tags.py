"""Tags of spans as people write them: in lower case, or as bare labels such as PER."""

import re
from collections.abc import Collection, Sequence

from lexiscope.text.spans import is_span_tag

_PREFIXED = re.compile(r"[BIESLU][-_].+", re.IGNORECASE)
_LABEL = re.compile(r"[^\W\d_][\w-]+")
_ENTITIES = {"PER", "PERS", "PERSON", "LOC", "LOCATION", "ORG", "ORGANIZATION", "GPE", "MISC"}


def standard_tags(tags: Sequence[str], *, bare: bool) -> list[str]:
    """Each as an IOB tag, or as it is if it can be none. A `bare` label continues a span."""
    labels = {tag[2:].upper(): tag[2:] for tag in tags if is_span_tag(tag)}

    def standard(tag: str) -> str:
        if is_span_tag(tag):
            return tag
        if is_span_tag(upper := tag.upper()):
            return upper[:2] + labels.get(upper[2:], upper[2:])
        return f"I-{tag}" if bare and _LABEL.fullmatch(tag) else tag

    return [standard(tag) for tag in tags]


def are_bare(values: Collection[str]) -> bool:
    """Whether a column has `O` and labels, with no B- or I-."""
    return bool({"O", "o"} & {*values}) and (
        any(map(_LABEL.fullmatch, values)) and not any(map(_PREFIXED.fullmatch, values))
    )


def mark_spans(values: Sequence[str]) -> bool:
    """Whether a column is meant to mark spans, though some of its tags may be mistyped."""
    upper = [value.upper() for value in values if value]
    tags = [tag for tag in upper if is_span_tag(tag) and tag != "_"]
    if are_bare(values):
        # Some sets of word classes have a tag O too, but as one among many.
        return 2 * tags.count("O") >= len(upper) or bool(_ENTITIES & {*upper})
    if any(map(_PREFIXED.fullmatch, tags)):
        return 2 * len(tags) >= len(upper) or any(tag[2:] in _ENTITIES for tag in tags)
    return "O" in tags and len(tags) == len(upper)
