"""The parameters of a view: read from a URL, shown in a form, and written as an option."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lexiscope.corpus.corpus import ANNOTATED_LAYERS, Corpus
from lexiscope.errors import ParameterError, require_choice
from lexiscope.formats.parallel import TRANSLATION

_LONGEST = 10_000
_NOT_FIELDS = ("encoding", TRANSLATION)


@dataclass(frozen=True)
class Parameter:
    """Its type is that of its default, or else `kind`. Only what is declared reaches the library,
    so no request can name a file."""

    name: str
    label: str
    default: Any = None
    kind: type = str
    choices: Sequence[str] = ()
    hints: Callable[[Corpus], Sequence[str]] | None = None
    most: int = 10**9
    place: str = "main"
    """Or `required`; `first`, which is too, and has no name in a command; `more`, folded away; or
    `hidden`."""
    example: str = ""

    @property
    def type(self) -> type:
        return self.kind if self.default is None else type(self.default)

    @property
    def is_required(self) -> bool:
        return self.place in ("first", "required")

    def read(self, given: Mapping[str, str]) -> Any:
        if not (text := given.get(self.name, "")).strip():
            return self.default
        if len(text) > _LONGEST:
            raise ParameterError(f"{self.name} may have {_LONGEST:,} characters at most")
        if self.type is bool:
            require_choice(self.name, text.lower(), ("true", "false", "1", "0"))
            return text.lower() in ("true", "1")
        if self.type is int:
            if not (text := text.strip()).isdecimal() or len(text) > 18 or int(text) > self.most:
                raise ParameterError(f"{self.name} must be a whole number up to {self.most:,}")
            return int(text)
        if self.choices:
            require_choice(self.name, text, self.choices)
        return text


def layers_of(corpus: Corpus) -> list[str]:
    return list(dict.fromkeys([*corpus.layer_names, *ANNOTATED_LAYERS[:5]]))


def fields_of(corpus: Corpus) -> list[str]:
    table = corpus.documents
    steps = [f"{own.name}/10" for own in table if own.dtype.is_integer()]
    steps += [f"{own.name}/year" for own in table if own.dtype.is_temporal()]
    return (
        [name for name in table.columns if name not in _NOT_FIELDS]
        + steps
        + ["speaker"] * ("speaker" in corpus.layers)
    )


def conditions_of(corpus: Corpus) -> list[str]:
    """Examples for the filter."""
    found = []
    for column in corpus.documents.head(5000).drop(_NOT_FIELDS, strict=False).get_columns()[::-1]:
        values = column.drop_nulls().unique().sort()
        if values.len() > 8 and (column.dtype.is_numeric() or column.dtype.is_temporal()):
            found += [
                f"{column.name}={values[0]}..{values[values.len() // 2]}",
                f"{column.name}>{values[values.len() // 2]}",
            ]
        else:
            found += [f"{column.name}={value}" for value in values.head(50)]
    return found[:300]
