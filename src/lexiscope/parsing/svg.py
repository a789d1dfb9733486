"""The little SVG that drawings of trees need."""

import re
from html import escape

from rich.cells import cell_len

INK, ACCENT, FAINT = "#1b1f24", "#1f5f99", "#6b7078"
SIZE = 14


def visible(text: str) -> str:
    """With no character that a terminal obeys or that XML cannot hold."""
    return re.sub("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]", "\ufffd", text)


def width_of(text: str, size: float = SIZE) -> float:
    """A generous guess, as the reader's fonts are not known."""
    wide = sum(letter.isupper() or letter in "mw" for letter in text)
    return size * (0.55 * cell_len(text) + 0.22 * wide)


def label(text: str, x: float, y: float, colour: str = INK, size: float = SIZE) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" fill="{colour}" font-size="{size}"'
    return f"<text {place}>{escape(visible(text))}</text>"


def path(steps: str, *, fill: str = "none") -> str:
    return f'<path d="{steps}" fill="{fill}" stroke="{FAINT}" stroke-linejoin="round"/>'


def document(parts: list[str], width: float, height: float) -> str:
    size = f'width="{width:.0f}" height="{height:.0f}"'
    font = 'font-family="Helvetica, Arial, sans-serif" text-anchor="middle"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 '
        f'{width:.0f} {height:.0f}" {font}>'
    )
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
