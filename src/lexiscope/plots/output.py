"""Charts as files. Nothing here needs a browser or the network."""

import html
import re
from pathlib import Path
from typing import Protocol, runtime_checkable

import vl_convert

from lexiscope.errors import ParameterError
from lexiscope.plots.style import FONT, Chart
from lexiscope.runtime.files import PathLike, check_writable, replacing
from lexiscope.runtime.notes import listed, log

_ENDINGS = (".svg", ".png", ".pdf", ".html")
_UNUSUAL = r"[^\x00-\u017f\u2000-\u206f−]"
_PAGE = (
    '<!doctype html>\n<meta charset="utf-8">\n<meta name="generator" content="Lexiscope">\n'
    "<title>Lexiscope</title>\n{}\n"
)


@runtime_checkable
class Drawing(Protocol):
    """What draws itself, as a tree does."""

    def svg(self) -> str: ...


def svg(chart: Chart | Drawing) -> str:
    if isinstance(chart, Drawing):
        return chart.svg()
    return vl_convert.vegalite_to_svg(chart.to_dict(validate=False))


def check_plot_path(path: PathLike) -> None:
    """Refuse a file that a chart cannot be saved as, before any long work."""
    if Path(path).suffix.lower() not in _ENDINGS:
        raise ParameterError(f"cannot draw {path}; end its name in one of {', '.join(_ENDINGS)}")
    check_writable(path)


def _without_a_font(drawing: str) -> list[str]:
    """The characters that come out as the same box as one that no font has."""

    def image(letter: str) -> bytes:
        text = f'<text y="18" font-size="16" font-family="{FONT}">{letter}</text>'
        return vl_convert.svg_to_png(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24">{text}</svg>'
        )

    letters = dict.fromkeys(re.findall(_UNUSUAL, html.unescape(re.sub("<[^>]*>", "", drawing))))
    box = image("\U0010fffd") if letters else b""
    return [letter for letter in letters if image(letter) == box]


def save(chart: Chart | Drawing, path: PathLike) -> None:
    """Write a chart or a tree as `.svg`, `.png` (at 300 dots an inch), `.pdf` or `.html`."""
    check_plot_path(path)
    ending, drawing = Path(path).suffix.lower(), svg(chart)
    if ending in (".png", ".pdf") and (lacking := _without_a_font(drawing)):
        log.warning(
            "No font on this computer has %s, so %s has boxes for them. Install one, such as Noto "
            "Sans for that script; or draw .svg, which takes its viewer's fonts.",
            listed(lacking),
            path,
        )
    if ending == ".png":
        contents = vl_convert.svg_to_png(drawing, ppi=300)
    elif ending == ".pdf":
        contents = vl_convert.svg_to_pdf(drawing)
    else:
        contents = (drawing if ending == ".svg" else _PAGE.format(drawing)).encode()
    with replacing(path) as draft:
        draft.write_bytes(contents)
