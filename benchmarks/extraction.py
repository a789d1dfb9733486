"""Compare the words that we read from each file in a folder with an independent extraction.

    python -m benchmarks.extraction FOLDER [--show 10] [--cache FOLDER]

Agreement is Dice's coefficient on the two bags of words, 2·shared / (ours + theirs). A word is a
run of letters and digits, or one Chinese or Japanese character, whatever its case. It is no score
to raise to 1: the peers keep running heads and note marks, and number their lists. `--show` lists
the differences, so that each can be explained.
"""

import argparse
import logging
import shutil
import subprocess
import tempfile
import time
import unicodedata
import zipfile
from collections import Counter, defaultdict
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import regex
from lxml import etree

import lexiscope as ls

PROGRAMS = {
    "html": "chromium",
    "epub": "chromium",
    "markdown": "pandoc",
    "docx": "soffice",
    "pdf": "pdftotext",
    "jats": "pandoc",
    "docbook": "pandoc",
    "tei": "XPath",
}
_ENDINGS = {".html": "html", ".htm": "html", ".xhtml": "html", ".md": "markdown"}
_ENDINGS |= {".epub": "epub", ".docx": "docx", ".pdf": "pdf"}
_ROOTS = {b"<TEI": "tei", b"docbook": "docbook", b"<article": "jats"}
_WORD = regex.compile(
    r"[\p{Han}\p{Hira}\p{Kana}]|[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hira}\p{Kana}]]+", regex.V1
)
_INNER_TEXT = """() => {
    document.querySelectorAll("noscript").forEach(node => node.remove());
    document.querySelectorAll("details").forEach(node => node.open = true);
    return document.body?.innerText ?? "";
}"""
_NOT_TEXT = ("note", "fw", "speaker", "del", "desc", "figDesc")
_TEI_BLOCKS = ("p", "l", "head", "ab", "stage", "item", "cell", "w", "pc", "lb", "div", "u")


def bag(text):
    text = unicodedata.normalize("NFKC", text.replace("\xad", "")).casefold()
    return Counter(_WORD.findall(text))


def kind_of(path):
    if path.suffix.lower() != ".xml":
        return _ENDINGS.get(path.suffix.lower())
    with path.open("rb") as file:
        start = file.read(3000)
    return next((kind for root, kind in _ROOTS.items() if root in start), None)


def is_installed(kind):
    programs = {"XPath": (), "pandoc": ("pandoc", "chromium")}.get(PROGRAMS[kind], [PROGRAMS[kind]])
    return all(map(shutil.which, programs))


def _output(*command):
    done = subprocess.run(command, capture_output=True, timeout=300, check=False)
    return done.stdout.decode(errors="replace")


class Peers(ExitStack):
    """The independent extractions. The browser runs no scripts and loads only local files."""

    @cached_property
    def _scratch(self):
        return Path(self.enter_context(tempfile.TemporaryDirectory()))

    @cached_property
    def _page(self):
        from playwright.sync_api import sync_playwright

        browser = self.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        page = browser.new_page(java_script_enabled=False, offline=True)
        page.route(lambda url: not url.startswith("file:"), lambda route: route.abort())
        return page

    def texts(self, kind, paths):
        if kind == "docx":
            return self._word(paths)
        return map(getattr(self, f"_{kind}"), paths)

    def _html(self, path):
        from playwright.sync_api import Error

        try:
            self._page.goto(path.resolve().as_uri())
            return self._page.evaluate(_INNER_TEXT)
        except Error:
            return ""

    def _epub(self, path):
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        with zipfile.ZipFile(path) as book:
            book.extractall(folder)
        container = etree.parse(folder / "META-INF/container.xml")
        home = folder / container.find(".//{*}rootfile").get("full-path")
        package = etree.parse(home)
        addresses = {item.get("id"): item.get("href") for item in package.iter("{*}item")}
        pages = (addresses[ref.get("idref")] for ref in package.iter("{*}itemref"))
        return "\n".join(self._html(home.parent / unquote(page)) for page in pages)

    def _word(self, paths):
        """By way of OpenDocument, as LibreOffice's plain text lacks notes and text boxes."""
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        copies = [shutil.copy(path, folder / f"{k}.docx") for k, path in enumerate(paths)]
        profile = f"-env:UserInstallation={(self._scratch / 'profile').as_uri()}"
        _output(
            "soffice", profile, "--headless", "--convert-to", "fodt", "--outdir", folder, *copies
        )
        for copy in copies:
            if not (flat := copy.with_suffix(".fodt")).exists():
                yield ""
                continue
            body = etree.parse(flat, etree.XMLParser(huge_tree=True)).find("{*}body")
            _accept_deletions(body)
            unseen = ("binary-data", "tracked-changes", "annotation", "note-citation", "desc")
            unseen += ("title", "ruby-text", "index-title-template", "meta", "settings")
            yield _string_value(body, unseen, ("p", "h", "s", "tab", "line-break", "mi", "mn"))

    def _pdf(self, path):
        return _output("pdftotext", "-q", "-enc", "UTF-8", path, "-")

    def _pandoc(self, path, source):
        html = _output("pandoc", "--sandbox", "--quiet", "-s", "-f", source, "-t", "html", path)
        (page := self._scratch / "page.html").write_text(html, "utf-8")
        return self._html(page)

    def _markdown(self, path):
        return self._pandoc(path, "gfm+footnotes")

    def _jats(self, path):
        return self._pandoc(path, "jats")

    def _docbook(self, path):
        return self._pandoc(path, "docbook")

    def _tei(self, path):
        """No common program reads TEI, so this is the string value of `<text>`, less its notes."""
        parser = etree.XMLParser(recover=True, resolve_entities=False, collect_ids=False)
        body = etree.parse(path, parser).find("{*}text")
        return "" if body is None else _string_value(body, _NOT_TEXT, _TEI_BLOCKS)


def _accept_deletions(body):
    """LibreOffice may leave deleted text in its place, between two marks."""
    deletions = {value for part in body.iter("{*}deletion") for value in part.getparent().values()}
    depth = 0
    for event, element in etree.iterwalk(body, events=("start", "end")):
        if event == "start" and not deletions.isdisjoint(element.values()):
            depth += {"change-start": 1, "change-end": -1}.get(etree.QName(element).localname, 0)
        if depth > 0:
            setattr(element, "text" if event == "start" else "tail", None)


def _string_value(root, unseen, blocks):
    etree.strip_elements(root, *(f"{{*}}{name}" for name in unseen), with_tail=False)
    for block in root.iter(*(f"{{*}}{name}" for name in blocks)):
        block.text, block.tail = f" {block.text or ''}", f" {block.tail or ''}"
    return root.xpath("string()")


def our_text(path):
    try:
        return ls.read(path, keep_boilerplate=True).text()
    except ls.InputError:
        return ""


def _their_texts(peers, kind, paths, folder, cache):
    if cache is None:
        return list(peers.texts(kind, paths))
    kept = {path: cache / f"{path.relative_to(folder)}.txt" for path in paths}
    missing = [path for path in paths if not kept[path].exists()]
    for path, text in zip(missing, peers.texts(kind, missing) if missing else (), strict=True):
        kept[path].parent.mkdir(parents=True, exist_ok=True)
        kept[path].write_text(text, "utf-8")
    return [kept[path].read_text("utf-8") for path in paths]


def compare(kind, paths, their_texts, show):
    totals, differences = Counter(), []
    for path, their_text in zip(paths, their_texts, strict=True):
        start = time.process_time()
        text = our_text(path)
        totals["seconds"] += time.process_time() - start
        ours, theirs = bag(text), bag(their_text)
        if ours and not theirs:
            totals["unread"] += 1
            continue
        extra, missing = ours - theirs, theirs - ours
        totals.update(ours=ours.total(), theirs=theirs.total(), refused=bool(theirs and not ours))
        totals.update(extra=extra.total(), missing=missing.total())
        differences.append((extra.total() + missing.total(), path, theirs.total(), extra, missing))
    for size, path, words, extra, missing in sorted(differences, reverse=True)[:show]:
        if size:
            print(f"{path.name}: {words:,} words")
            for side, only in (("ours", extra), ("theirs", missing)):
                listed = ", ".join(f"{word[:30]} {count}" for word, count in only.most_common(12))
                print(f"  only {side}, {only.total():,}: {listed}")
    agreement = 1 - (totals["extra"] + totals["missing"]) / max(
        totals["ours"] + totals["theirs"], 1
    )
    return {
        "Format": kind,
        "Peer": PROGRAMS[kind],
        "Files": f"{len(paths):,}",
        "Same words": f"{sum(not size for size, *_ in differences):,}",
        "Peer read nothing": f"{totals['unread']:,}",
        "We read nothing": f"{totals['refused']:,}",
        "Peer's words": f"{totals['theirs']:,}",
        "Only ours": f"{totals['extra']:,}",
        "Only theirs": f"{totals['missing']:,}",
        "Agreement": f"{agreement:.4f}",
        "Our CPU time": f"{totals['seconds']:.2f} s",
    }


def main():
    from benchmarks.__main__ import markdown

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", type=int, default=0, help="list so many files of each format")
    parser.add_argument("--cache", type=Path, help="keep the peers' texts in this folder")
    parser.add_argument("--only", nargs="+", choices=PROGRAMS, default=PROGRAMS)
    arguments = parser.parse_args()
    logging.getLogger("lexiscope").setLevel(logging.ERROR)
    files, rows = defaultdict(list), []
    for path in sorted(filter(Path.is_file, arguments.folder.rglob("*"))):
        files[kind_of(path)].append(path)
    ls.from_texts(["The kernels are loaded before any timing."]).text()
    with Peers() as peers:
        for kind in filter(files.get, arguments.only):
            if not is_installed(kind):
                print(f"Skipped {kind}, as {PROGRAMS[kind]} is not installed")
                continue
            texts = _their_texts(peers, kind, files[kind], arguments.folder, arguments.cache)
            rows.append(compare(kind, files[kind], texts, arguments.show))
    print(markdown(rows) if rows else "No file is in a format that has a peer")


if __name__ == "__main__":
    main()
