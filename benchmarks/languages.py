"""The built-in classifier of languages. `python -m benchmarks.languages` trains it again."""

from pathlib import Path

import polars as pl

import lexiscope as ls
from benchmarks.inputs import DATA

NAMES = {
    **{"arb": "Arabic", "ces": "Czech", "cmn_hans": "Chinese", "deu": "German"},
    **{"ell_monotonic": "Greek", "eng": "English", "fin": "Finnish", "fra": "French"},
    **{"heb": "Hebrew", "hin": "Hindi", "hun": "Hungarian", "ita": "Italian", "jpn": "Japanese"},
    **{"kor": "Korean", "nld": "Dutch", "pol": "Polish", "por_PT": "Portuguese", "rus": "Russian"},
    **{"spa": "Spanish", "swe": "Swedish", "tha": "Thai", "tur": "Turkish", "ukr": "Ukrainian"},
    "vie": "Vietnamese",
}


def declaration(shortest: int = 20) -> ls.Corpus:
    """The paragraphs of the Universal Declaration of Human Rights, less its headings."""
    rows = [
        (name, line)
        for code, name in NAMES.items()
        for line in map(str.strip, (DATA / "udhr" / f"{code}.txt").read_text("utf-8").splitlines())
        if len(line) >= shortest
    ]
    return ls.from_texts(pl.DataFrame(rows, ["language", "text"], orient="row"))


if __name__ == "__main__":
    model = ls.documents.train_classifier(declaration(), "language", characters=True, balanced=True)
    model.save(Path(ls.documents.__file__).with_name("languages"))
