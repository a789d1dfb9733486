"""Time Lexiscope beside its peers, and print a table for each topic."""

import argparse
import logging
import re
from importlib import import_module
from pathlib import Path

TOPICS = [
    "reading",
    "encodings",
    "formats",
    "words",
    "queries",
    "calibration",
    "commands",
    "everything",
    "lm",
    "tagging",
    "annotation",
    "grammars",
    "channel",
    "documents",
    "meaning",
    "passages",
    "translation",
    "web",
    "scale",
]
PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"


def markdown(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "topics", nargs="*", metavar="TOPIC", help=f"{', '.join(TOPICS)}; lm:scoring is one table"
    )
    parser.add_argument("--write", action="store_true", help=f"put the tables in {PAGE.name}")
    arguments = parser.parse_args()
    logging.getLogger("lexiscope").setLevel(logging.ERROR)
    for topic in arguments.topics or TOPICS:
        topic, _, only = topic.partition(":")
        for name, measure in import_module(f"benchmarks.{topic}").TABLES.items():
            if only and not name.endswith(only):
                continue
            table = markdown(list(measure()))
            print(f"## {name}\n\n{table}", flush=True)
            if arguments.write:
                start, end = f"<!-- {name} -->\n", "<!-- end -->"
                before, found, after = PAGE.read_text("utf-8").partition(start)
                assert found, f"{PAGE} has no place for the table {name}"
                after = re.sub(f"(?s)^.*?(?={end})", "", after, count=1)
                PAGE.write_text(before + start + table + after, "utf-8")


if __name__ == "__main__":
    main()
