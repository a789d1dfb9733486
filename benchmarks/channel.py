"""Compression, spelling and ciphers beside their peers and their targets."""

import bz2
import io
import lzma
import random
import re
import string
from importlib.resources import files

import polars as pl
from symspellpy import SymSpell, Verbosity

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import LEXISCOPE, command, megabytes, race, scratch, seconds
from lexiscope.spelling.misspellings import read_misspellings

WORDS = str(files("symspellpy") / "frequency_dictionary_en_82_765.txt")
MOBY = inputs.NOVELS / "melville_moby-dick_2701-0.txt"


def without(name):
    novels = ls.read(inputs.NOVELS)
    held = pl.col("document").str.contains(name)
    return novels.where(~held), novels.where(held).text()


def compression():
    data, (others, _) = MOBY.read_bytes(), without("moby")

    def row(name, pack, unpack, over=""):
        packed = pack()
        assert unpack(packed) == data
        there, back = (
            f"{len(data) / time / 1e6:.2g}" for time in race(pack, lambda: unpack(packed))
        )
        sizes = {"Bytes": f"{len(packed):,}", "Over its model's entropy": over}
        return {"Method": name, **sizes, "MB/s to compress": there, "MB/s back": back}

    def written(function, given, **options):
        function(given, out := io.BytesIO(), **options)
        return out.getvalue()

    for name, options in {
        "`compress`": {},
        "`--model`, word trigrams of the other novels": {"model": ls.lm.train(others, order=3)},
        "`--model`, character 6-grams": {"model": ls.lm.train(others, order=6, unit="characters")},
        "`--method huffman`": {"method": "huffman"},
    }.items():
        *_, bits, entropy = ls.compress(data, io.BytesIO(), **options).row(0)
        pack = lambda own=options: written(ls.compress, data, **own)  # noqa: E731
        unpack = lambda packed, own=options: written(ls.decompress, packed, model=own.get("model"))  # noqa: E731
        yield row(name, pack, unpack, f"{bits / entropy - 1:.2%}")
    yield row("`bzip2 -9`", lambda: bz2.compress(data, 9), bz2.decompress)
    yield row("`xz -9`", lambda: lzma.compress(data, preset=9), lzma.decompress)


def misspellings():
    folder = inputs.DATA / "spelling"
    wanted = read_misspellings(folder / "wikipedia.dat")
    typed, meant = wanted["typed"].to_list(), wanted["meant"]
    errors = read_misspellings(folder / "missp.dat").join(wanted, on=["typed", "meant"], how="anti")
    peer = SymSpell()
    peer.load_dictionary(WORDS, 0, 1)

    def by_peer():
        return [
            next((own.term for own in peer.lookup(word, Verbosity.TOP)), None) for word in typed
        ]

    calls = {"symspellpy": by_peer}
    for name, speller in {
        "symspellpy's words, slips learned from Birkbeck": ls.spelling.Speller(
            words=WORDS, errors=errors
        ),
        "symspellpy's words, plain edit costs": ls.spelling.Speller(words=WORDS),
        "Out of the box: the 13 novels, plain edit costs": ls.spelling.Speller(
            ls.read(inputs.NOVELS)
        ),
    }.items():
        calls[name] = lambda own=speller: own.suggest(typed)["suggestion"]
    for (name, call), time in zip(calls.items(), race(*calls.values()), strict=True):
        right = (pl.Series(call()) == meant).sum() / len(typed)
        yield {
            "Speller": name,
            "First suggestion right": f"{right:.1%}",
            "Words a second": f"{round(len(typed) / time, -3):,.0f}",
        }


def one_edit_away(word):
    cuts = [(word[:k], word[k:]) for k in range(len(word) + 1)]
    found = {a + b[1:] for a, b in cuts} | {a + b[1:2] + b[:1] + b[2:] for a, b in cuts}
    return (
        found | {a + c + b[k:] for a, b in cuts for c in string.ascii_lowercase for k in (0, 1)}
    ) - {word}


def swapped_words(reference, text, seed=0):
    """The share of swaps restored, and of right words changed. One word in 200 is swapped for any
    that is one edit away, and that the reference has five times."""
    real = set(ls.frequencies(reference).filter(pl.col("count") >= 5)["term"])
    rng = random.Random(seed)
    parts = re.split(r"([^\W_]+(?:['’-][^\W_]+)*)", text)
    right, places = parts.copy(), range(1, len(parts), 2)
    swapped = set()
    for k in rng.sample(places, len(places)):
        if (
            len(swapped) < len(places) // 200
            and parts[k].islower()
            and (near := one_edit_away(parts[k]) & real)
        ):
            parts[k] = rng.choice(sorted(near))
            swapped.add(k)
    ours = re.split(
        r"([^\W_]+(?:['’-][^\W_]+)*)", ls.spelling.Speller(reference).correct("".join(parts))
    )
    assert len(ours) == len(parts)
    changed = sum(ours[k] != right[k] for k in places if k not in swapped)
    return sum(ours[k] == right[k] for k in swapped) / len(swapped), changed / (
        len(places) - len(swapped)
    )


def real_words():
    for name, title in (
        ("pride", "Pride and Prejudice"),
        ("tom-sawyer", "Tom Sawyer"),
        ("moby", "Moby Dick"),
    ):
        restored, changed = swapped_words(*without(name))
        yield {
            "Held-out novel": title,
            "Swaps restored": f"{restored:.0%}",
            "Right words changed": f"1 in {1 / changed:,.0f}",
        }


def ciphers():
    reference, text = without("moby")
    for title, spaces in (("With spaces", True), ("Without", False)):
        rng, shares, times = random.Random(0), [], []
        for _ in range(20):
            start = text.index(" ", rng.randrange(20_000, len(text) - 9000))
            plain = re.match(
                r"(?:[^a-z]*[a-z]){500}", text[start:].lower().encode("ascii", "replace").decode()
            )[0]
            plain = plain if spaces else re.sub("[^a-z]", "", plain)
            cipher = plain.translate(
                str.maketrans(
                    string.ascii_lowercase, "".join(rng.sample(string.ascii_lowercase, 26))
                )
            )
            found = []
            times += race(
                lambda c=cipher, f=found: f.append(ls.decipher(c, reference).text),
                runs=1,
                budget=1e-9,
            )
            shares.append(
                sum(a == b for a, b in zip(plain, found[0], strict=True) if a.isalpha()) / 500
            )
        yield {
            "500 letters": title,
            "Right, mean": f"{sum(shares) / 20:.1%}",
            "Worst of 20": f"{min(shares):.1%}",
            "Time, with training": seconds(sorted(times)[10]),
        }


def commands():
    with scratch() as folder:
        small, large, tenfold = folder / "small.csv", folder / "large.csv", folder / "tenfold.txt"
        rng = random.Random(0)
        for path, rows in ((small, 30), (large, 1_000_000)):
            path.write_text(
                "a,b\n" + "".join(f"{rng.gauss():.3f},{rng.gauss():.3f}\n" for _ in range(rows))
            )
        tenfold.write_bytes(MOBY.read_bytes() * 10)
        speeches = (
            inputs.DATA / "speeches" / "state_of_the_union.zip",
            "--name-pattern",
            "{year}_{president+}_{party}",
        )
        for job, *arguments in (
            ("`stats t`, 30 rows", "stats", "t", small),
            ("`stats t`, a million rows", "stats", "t", large),
            (
                "`stats regress --query`, 233 speeches",
                "stats",
                "regress",
                *speeches,
                "--query",
                "freedom",
                "--column",
                "year",
            ),
            ("`stats entropy`, 13 novels", "stats", "entropy", inputs.NOVELS),
            ("`compress`, Moby Dick", "compress", MOBY, "-o", folder / "a"),
            ("`compress`, ten times that", "compress", tenfold, "-o", folder / "a"),
            ("`spell`, Moby Dick by the 13 novels", "spell", MOBY, "--reference", inputs.NOVELS),
            ("`spell`, ten times that", "spell", tenfold, "--reference", inputs.NOVELS),
        ):
            usage = command(LEXISCOPE, *arguments, runs=2)
            yield {
                "Command": job,
                "Time": seconds(usage.seconds),
                "Peak memory": megabytes(usage.peak_bytes),
            }


TABLES = {
    "channel compression": compression,
    "channel misspellings": misspellings,
    "channel real words": real_words,
    "channel ciphers": ciphers,
    "channel commands": commands,
}
