"""How texts are to be read, and the format that follows from it."""

from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any

from lexiscope.errors import ParameterError, require_choice

if TYPE_CHECKING:
    from lexiscope.formats.format import TextFormat
    from lexiscope.text.custom import Tokenizer

INPUT_FORMATS = {
    "text": "lexiscope.formats.plain:plain_format",
    "tokens": "lexiscope.formats.tokens:tokens_format",
    "tagged": "lexiscope.formats.tagged:tagged_format",
}


@dataclass(frozen=True)
class ReadOptions:
    """The parameters of `read`, which describes them."""

    input_format: str | None = None
    include: tuple[str, ...] = ()
    split: str | None = None
    encoding: str | None = None
    keep_boilerplate: bool = False
    tokenizer: "Tokenizer | str | None" = None
    token_pattern: str | None = None

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults, as JSON can hold them."""
        given = {f.name: v for f in fields(self) if (v := getattr(self, f.name)) != f.default}
        if callable(self.tokenizer):
            name = getattr(self.tokenizer, "__qualname__", type(self.tokenizer).__name__)
            given["tokenizer"] = f"<function {name}>"
        if self.include:
            given["include"] = list(self.include)
        return given

    def settings(self) -> dict[str, Any]:
        chosen = self.input_format or self.tokenizer or self.token_pattern
        return {"input_format": "text", "default_format": not chosen, **self.given()}

    def text_format(self) -> "TextFormat":
        from pkgutil import resolve_name

        name = self.input_format or "text"
        require_choice("input format", name, INPUT_FORMATS)
        make_format = resolve_name(INPUT_FORMATS[name])
        if self.tokenizer is None and self.token_pattern is None:
            return make_format()
        if name != "text":
            raise ParameterError(f"{name} input has its tokens already, so it takes no tokenizer")
        if self.tokenizer is not None and self.token_pattern is not None:
            raise ParameterError("give a tokenizer or a token pattern, not both")

        from lexiscope.text import custom

        tokenizer = self.tokenizer or custom.pattern_tokenizer(self.token_pattern or "")
        if isinstance(tokenizer, str):
            tokenizer = custom.named_tokenizer(tokenizer)
        return make_format(partial(custom.scan_with, tokenizer))
