"""How texts are to be read, and the formats that there are."""

from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

from lexiscope.errors import ParameterError, require_choice

if TYPE_CHECKING:
    from lexiscope.formats.blocks.building import TextFormat
    from lexiscope.text.custom import Tokenizer


class InputFormat(NamedTuple):
    reader: str
    """`module:function` within `lexiscope.formats`: from an `Opened` file to what it holds."""
    endings: str = ""


TABLES = {
    "csv": InputFormat("tables.documents:read_csv", "csv"),
    "tsv": InputFormat("tables.documents:read_csv", "tsv tab"),
    "xlsx": InputFormat("tables.documents:read_xlsx", "xlsx xlsm xls ods"),
    "json": InputFormat("tables.documents:read_json", "json"),
    "jsonl": InputFormat("tables.documents:read_json_lines", "jsonl ndjson"),
    "parquet": InputFormat("tables.documents:read_parquet", "parquet"),
}
INPUT_FORMATS = {
    "text": InputFormat("blocks.plain:read_text"),
    "tokens": InputFormat("blocks.plain:read_text"),
    "tagged": InputFormat("annotated.tagged:read_tagged", "pos tagged"),
    "conllu": InputFormat("annotated.conllu:read_conllu", "conllu"),
    "iob": InputFormat("annotated.iob:read_iob", "iob iob1 iob2 bio bioes"),
    "trees": InputFormat("annotated.trees:read_trees", "mrg ptb penn tree trees"),
    "vrt": InputFormat("annotated.vrt:read_vrt", "vrt vert"),
    "tei": InputFormat("markup.xml:read_xml", "tei"),
    "xml": InputFormat("markup.xml:read_xml", "xml nxml dbk docbook"),
    "html": InputFormat("markup.html:read_html", "html htm xhtml"),
    "markdown": InputFormat("markup.markdown:read_markdown", "md markdown"),
    "docx": InputFormat("markup.docx:read_docx", "docx docm dotx"),
    "epub": InputFormat("markup.epub:read_epub", "epub"),
    "pdf": InputFormat("markup.pdf:read_pdf", "pdf"),
    "tmx": InputFormat("parallel.reading:read_tmx", "tmx"),
    "parallel": InputFormat("parallel.reading:read_parallel"),
    **TABLES,
}
_BY_ENDING = {end: name for name, known in INPUT_FORMATS.items() for end in known.endings.split()}
LINE_FORMATS = ("tokens", "tagged")
"""These can also be how the texts inside a table are written."""


def format_by_ending(name: str) -> str | None:
    return _BY_ENDING.get(PurePath(name).suffix.lower().removeprefix("."))


@dataclass(frozen=True)
class ReadOptions:
    """The parameters of `read` that decide a corpus's tokens and documents."""

    input_format: str | None = None
    include: tuple[str, ...] = ()
    split: str | None = None
    encoding: str | None = None
    keep_boilerplate: bool = False
    tokenizer: "Tokenizer | str | None" = None
    token_pattern: str | None = None
    text_column: str | None = None
    columns: tuple[str, ...] = ()
    on_error: str = "skip"
    running_text: str = "text"
    """How to cut text whose file does not say: a model's way, for the text that it scores."""

    def __post_init__(self) -> None:
        require_choice("input format", self.input_format or "text", INPUT_FORMATS)
        require_choice("way with errors", self.on_error, ("skip", "stop"))

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults, as JSON can hold them."""
        given = {f.name: v for f in fields(self) if (v := getattr(self, f.name)) != f.default}
        given.pop("running_text", None)
        if callable(self.tokenizer):
            name = getattr(self.tokenizer, "__qualname__", type(self.tokenizer).__name__)
            given["tokenizer"] = f"<function {name}>"
        return {name: list(v) if isinstance(v, tuple) else v for name, v in given.items()}

    def settings(self, formats: set[str]) -> dict[str, Any]:
        """With the names of the `TextFormat`s that the texts turned out to have."""
        chosen = (
            self.input_format in ("text", *LINE_FORMATS) or self.tokenizer or self.token_pattern
        )
        found = "mixed" if len(formats) > 1 else min(formats, default="text")
        return {
            **self.given(),
            "input_format": found,
            "default_format": found == "text" and not chosen,
        }

    @cached_property
    def text_format(self) -> "TextFormat":
        """How running text is cut, in a file, a table or a string."""
        from lexiscope.formats.annotated.tagged import TAGGED
        from lexiscope.formats.blocks.plain import PLAIN, plain_format
        from lexiscope.formats.blocks.tokens import TOKENS

        name = self.input_format if self.input_format in LINE_FORMATS else None
        if self.tokenizer is None and self.token_pattern is None:
            name = name or ("text" if self.input_format == "text" else self.running_text)
            return {"text": PLAIN, "tokens": TOKENS, "tagged": TAGGED}[name]
        if name:
            raise ParameterError(f"{name} input has its tokens already, so it takes no tokenizer")
        if self.tokenizer is not None and self.token_pattern is not None:
            raise ParameterError("give a tokenizer or a token pattern, not both")

        from lexiscope.text import custom

        tokenizer = self.tokenizer or custom.pattern_tokenizer(self.token_pattern or "")
        if isinstance(tokenizer, str):
            tokenizer = custom.named_tokenizer(tokenizer)
        return plain_format(partial(custom.scan_with, tokenizer))
