"""How often a file whose encoding is not named is read rightly, refused, or garbled."""

import io
import random
from collections import Counter

import chardet

import lexiscope as ls
from benchmarks.inputs import DATA, NOVEL
from lexiscope.formats.sources.decoding import decode

LEGACY = {
    **dict.fromkeys(["fra", "deu", "spa", "por_PT", "ita", "swe", "fin"], "cp1252"),
    **{"ces": "cp1250", "pol": "iso8859-2", "hun": "cp1250", "rus": "koi8-r", "ukr": "cp1251"},
    **{"ell_monotonic": "cp1253", "tur": "cp1254", "heb": "cp1255", "arb": "cp1256"},
    **{"tha": "cp874", "jpn": "cp932", "kor": "cp949", "cmn_hans": "gbk"},
}
WORDS = "José Müller Zoë Brontë François Søren Peña café naïve São £5 don’t “yes” – €20 5°".split()  # noqa: SIM905


def passages(rng, size):
    for language, encoding in LEGACY.items():
        text = " ".join((DATA / "udhr" / f"{language}.txt").read_text("utf-8").split())
        for _ in range(20):
            start = rng.randrange(max(len(text) - size, 1))
            if not (passage := text[start : start + size]).isascii():
                yield passage, encoding


def files(rng):
    """Each kind of file, as pairs of its bytes and its right text."""
    for size in (100, 2000):
        legacy = [(text.encode(name, "ignore"), name) for text, name in passages(rng, size)]
        yield f"{size:,} characters in a legacy encoding", [(b, b.decode(e)) for b, e in legacy]
        damaged = []
        for text, _ in passages(rng, size):
            place, stray = rng.randrange(len(text)), bytes([rng.choice(b"\x92\xa0\xe9\xff")])
            damaged.append(text[:place].encode() + stray + text[place:].encode())
        name = f"{size:,} characters of UTF-8 with one bad byte"
        yield name, [(data, data.decode(errors="replace")) for data in damaged]
    english = NOVEL.read_text("utf-8").encode("ascii", "ignore").decode()
    texts = []
    for word in WORDS * 20:
        start, size = rng.randrange(300_000), rng.choice([20, 100, 1000])
        texts.append(f"{english[start : start + size]} {word} and so on")
    yield "English with one word beyond ASCII, in cp1252", [(t.encode("cp1252"), t) for t in texts]


def ours(data):
    return b"".join(decode(io.BytesIO(data), "", None, lambda _place: None)[1]).decode()


def chardet_alone(data):
    return data.decode(chardet.detect(data, prefer_superset=True)["encoding"] or "ascii")


def outcome(read, data, text):
    try:
        return "right" if read(data) == text else "garbled"
    except ls.InputError, UnicodeError:
        return "refused"


def encodings():
    for kind, cases in files(random.Random(1)):
        found, alone = (Counter(outcome(way, *c) for c in cases) for way in (ours, chardet_alone))
        yield {
            "Files": kind,
            "How many": str(len(cases)),
            "Refused": str(found["refused"]),
            "Garbled": str(found["garbled"]),
            "Garbled by chardet alone": str(alone["garbled"]),
        }


TABLES = {"encodings": encodings}
