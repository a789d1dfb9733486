"""The texts that are timed. What is derived from a Debian package is made once and cached."""

import gzip
import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import lexiscope as ls

DATA = Path(os.environ.get("LEXISCOPE_DATA", Path(__file__).parents[2] / "shared" / "data"))
CACHE = Path(os.environ.get("LEXISCOPE_PEERS", Path.home() / ".cache" / "lexiscope-peers"))
NOVELS = DATA / "gutenberg"
NOVEL = NOVELS / "twain_tom-sawyer_74-0.txt"


def cached(name: str, make: Callable[[], str]) -> Path:
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_bytes(make().encode())
    return path


def installed(path: str, package: str) -> Path:
    if not Path(path).exists():
        raise SystemExit(
            f"this benchmark needs Debian's {package}; run benchmarks/install-peers --all"
        )
    return Path(path)


def gcide() -> Path:
    """The GNU Collaborative International Dictionary of English: 40 MB."""
    source = installed("/usr/share/dictd/gcide.dict.dz", "dict-gcide")
    return cached("gcide.txt", lambda: gzip.decompress(source.read_bytes()).decode("latin-1"))


def tenfold(path: Path) -> Path:
    return cached(f"tenfold-{path.name}", lambda: path.read_text("utf-8") * 10)


def russian() -> Path:
    """Russian aphorisms and jokes."""
    files = sorted(installed("/usr/share/games/fortunes/ru", "fortunes-ru").glob("*.u8"))
    return cached("russian.txt", lambda: "".join(file.read_text("utf-8") for file in files))


def short_texts() -> list[str]:
    """100,000 paragraphs of the dictionary."""
    return gcide().read_text("utf-8").split("\n\n")[:100_000]


def gcide_lines() -> Path:
    """GCIDE with a final line end, without which `lmplz` leaves the last sentence unfinished."""
    return cached("gcide-lines.txt", lambda: gcide().read_text("utf-8").rstrip("\n") + "\n")


def brown_documents() -> list[str]:
    """The Brown corpus in lower case, a sentence a line."""
    texts = ls.read(DATA / "brown.zip", input_format="tagged").texts()
    return [text.strip().lower() + "\n" for text in texts]


def brown_split() -> tuple[Path, Path]:
    """Brown without every tenth sentence, and those sentences."""

    def part(held_out: bool) -> str:
        lines = "".join(brown_documents()).splitlines(keepends=True)
        return "".join(line for k, line in enumerate(lines) if (k % 10 == 9) == held_out)

    return cached("brown.train", lambda: part(False)), cached("brown.test", lambda: part(True))


def built(program: str) -> Path:
    if not (CACHE / "bin" / program).exists():
        raise SystemExit(f"this benchmark needs {program}; run benchmarks/install-peers")
    return CACHE / "bin" / program


def environment(peer: str) -> Path:
    """The Python of a peer that needs an environment of its own."""
    if not (CACHE / peer).exists():
        raise SystemExit(f"this benchmark needs {peer}; run benchmarks/install-peers --all")
    return CACHE / peer / "bin" / "python"


def spacy_model() -> Path:
    for found in CACHE.glob("spacy-model/**/en_core_web_sm/en_core_web_sm-*"):
        return found
    raise SystemExit("this benchmark needs spaCy's model; run benchmarks/install-peers --all")


def manuals(size: str) -> Path:
    """Linux's English documentation, in a folder for each of its largest sections and `other`.

    `tenfold` is all of it, `usual` every tenth file, and `tiny` the start of four in each of three.
    """
    folder = CACHE / "manuals" / size
    if folder.exists():
        return folder
    root = installed("/usr/share/doc/linux-doc-6.1/html/_sources", "linux-doc-6.1")
    files = [path.relative_to(root) for path in sorted(root.rglob("*.txt"))]
    files = [path for path in files if path.parts[0] != "translations"]
    largest = [name for name, _ in Counter(path.parts[0] for path in files).most_common(6)]
    chosen = files if size == "tenfold" else files[::10]
    if size == "tiny":
        chosen = [p for name in largest[:3] for p in [p for p in chosen if p.parts[0] == name][:4]]
    for path in chosen:
        section = folder / (path.parts[0] if path.parts[0] in largest else "other")
        section.mkdir(parents=True, exist_ok=True)
        text = (root / path).read_text("utf-8")
        (section / "-".join(path.parts)).write_text(
            text[:1500] if size == "tiny" else text, "utf-8"
        )
    return folder
