"""Charts as files. Nothing here needs a browser or the network."""

from pathlib import Path
from typing import Protocol, runtime_checkable

import vl_convert

from lexiscope.errors import ParameterError
from lexiscope.plots.style import Chart
from lexiscope.runtime.files import PathLike, check_writable, replacing

_ENDINGS = (".svg", ".png", ".pdf", ".html")
_PAGE = '<!doctype html>\n<meta charset="utf-8">\n<title>Lexiscope</title>\n{}\n'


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
    check_writable(Path(path))


def save(chart: Chart | Drawing, path: PathLike) -> None:
    """Write a chart or a tree as `.svg`, `.png` (at 300 dots an inch), `.pdf` or `.html`."""
    check_plot_path(path)
    ending, drawing = Path(path).suffix.lower(), svg(chart)
    if ending == ".png":
        contents = vl_convert.svg_to_png(drawing, ppi=300)
    elif ending == ".pdf":
        contents = vl_convert.svg_to_pdf(drawing)
    else:
        contents = (drawing if ending == ".svg" else _PAGE.format(drawing)).encode()
    with replacing(path) as draft:
        draft.write_bytes(contents)
