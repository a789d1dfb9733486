"""A small corpus with groups, and a real server on it."""

import os
import random
import re
import subprocess
import sys
from contextlib import contextmanager

MARKUP = "<script>alert(1)</script>"
_SENTENCES = {
    "sea": ["The old captain saw a white whale.", "A strong wind shook the ship."],
    "farm": ["The old farmer opened the heavy door.", "A young girl closed the gate."],
}
_SHARED = ["She drank strong tea.", "He opened the door.", "It was a dark night."]


def write_texts(folder):
    """Twelve files in `texts`, and their `fields.csv`."""
    chance, rows = random.Random(1), ["file,place,year"]
    (folder / "texts").mkdir()
    for number in range(12):
        place = ("sea", "farm")[number % 2]
        text = " ".join(chance.choices(_SENTENCES[place] + _SHARED, k=60))
        (folder / "texts" / f"{number:02}.txt").write_text(text)
        rows.append(f"{number:02}.txt,{place},{1900 + 5 * number}")
    (folder / "fields.csv").write_text("\n".join(rows))
    return folder


@contextmanager
def served(*arguments):
    """The address of `lexiscope serve`, on any free port of this machine."""
    command = [sys.executable, "-m", "lexiscope", "serve", *map(str, arguments), "--port", "0"]
    environment = {k: v for k, v in os.environ.items() if k != "LEXISCOPE_TOKEN"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            found = (re.match(r"Serving at (http://[^/]+)", line) for line in server.stderr)
            yield next(filter(None, found))[1]
        finally:
            server.kill()
