"""spaCy's `Doc`s, by way of a vertical. spaCy itself is never imported."""

from collections.abc import Callable, Sequence
from typing import Any

from lexiscope.formats.annotated.vrt import escaped, vrt_format
from lexiscope.formats.blocks.building import TextFormat

_ANNOTATION: dict[str, tuple[str, Callable[[Any], str]]] = {
    "lemma": ("LEMMA", lambda token: token.lemma_),
    "upos": ("POS", lambda token: token.pos_),
    "xpos": ("TAG", lambda token: token.tag_),
    "feats": ("MORPH", lambda token: str(token.morph)),
    "deprel": ("DEP", lambda token: token.dep_.replace("ROOT", "root")),
    "entity": ("ENT_IOB", lambda token: f"{token.ent_iob_}-{token.ent_type_}".strip("-") or "O"),
}


def is_doc(value: Any) -> bool:
    return hasattr(value, "has_annotation") and hasattr(value, "vocab")


def as_verticals(docs: Sequence[Any]) -> tuple[list[str], TextFormat]:
    """A vertical for each, with the annotation that any has. Tokens of white space are left out."""
    layers = {
        n: get
        for n, (kind, get) in _ANNOTATION.items()
        if any(d.has_annotation(kind) for d in docs)
    }
    marked = all(doc.has_annotation("SENT_START") for doc in docs)
    parsed = marked and "deprel" in layers
    texts = []
    for doc in docs:
        lines = []
        for sentence in doc.sents if marked else [doc]:
            tokens = [token for token in sentence if not token.is_space]
            numbers = {token.i: k for k, token in enumerate(tokens, 1)}
            lines += ["<s>"] * marked
            for token in tokens:
                if token.i and not doc[token.i - 1].whitespace_ and not doc[token.i - 1].is_space:
                    lines.append("<g/>")
                fields = [token.text, *(get(token) for get in layers.values())]
                if parsed:
                    fields.append(str(numbers.get(token.head.i, 0) * (token.head.i != token.i)))
                lines.append("\t".join(map(escaped, fields)))
        texts.append("\n".join(lines))
    return texts, vrt_format(("word", *layers, *["head"] * parsed), None, marked)
