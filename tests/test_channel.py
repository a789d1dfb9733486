"""Compression, spelling and ciphers."""

import bz2
import io
import random
import string

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk import edit_distance
from support import ROOT, zipfian_lines

import lexiscope as ls
from lexiscope.coding import compression, ngram_coding
from lexiscope.coding.coder import Coder
from lexiscope.lm.vocabulary import START
from lexiscope.spelling.misspellings import read_misspellings
from lexiscope.spelling.neighbours import Index, Spelt, neighbours

TEXT = "The red fox doesn’t see the hen.\r\nA hen, THE red hen, saw the fox!  Café.\n" * 8
STORED = ROOT / "tests" / "stores" / "compressed-1"
WAYS = {
    "arithmetic": {},
    "huffman": {"method": "huffman"},
    "words": {"model": {"order": 3, "fold_case": True}},
    "characters": {"model": {"order": 4, "unit": "characters"}},
    "unigrams": {"model": {"order": 1, "smoothing": "mle", "drop_punctuation": True}},
}


@pytest.fixture(scope="module", params=WAYS)
def options(request):
    return {
        k: ls.lm.train([TEXT], **v) if k == "model" else v for k, v in WAYS[request.param].items()
    }


@pytest.fixture(scope="module")
def novels(data):
    return ls.read(data / "gutenberg", include="*.gz")


def packed(data, **options):
    ls.compress(data, out := io.BytesIO(), **options)
    return out.getvalue()


def unpacked(data, model=None, **_):
    ls.decompress(data, out := io.BytesIO(), model=model)
    return out.getvalue()


PIECES = [
    b"the",
    b" red",
    b" Fox",
    b"\r\n",
    b". ",
    b"\x04",
    b"\x05",
    b"\x06",
    b"\x00",
    b"\xff",
    b"<s>",
    b"<unk>",
    *(own.encode() for own in ("é", "e\u0301", "’", "▁", "İ", "doesn't")),
]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3)).map(b"".join))
def test_any_bytes_come_back(options, data):
    for each in (data, TEXT.encode() + data * 9 + TEXT.encode()):
        assert unpacked(packed(each, **options), **options) == each


def test_damage_is_detected(options, monkeypatch):
    monkeypatch.setattr(compression, "BLOCK_BYTES", 2000)
    data, rng = TEXT.encode() * 8, random.Random(0)
    whole = packed(data, **options)
    assert unpacked(whole, **options) == data and len(whole) < 0.8 * len(data)
    for at in [*range(40), *rng.sample(range(len(whole)), 60)]:
        flipped = whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :]
        with pytest.raises(ls.InputError):
            unpacked(whole[:at], **options)
        try:
            assert unpacked(flipped, **options) == data  # a block's last bits may be padding
        except ls.InputError:
            continue


def test_the_wrong_model_is_named(cli, write, tmp_path):
    write("a.txt", TEXT)
    ls.lm.train([TEXT], order=2).save(tmp_path / "two")
    ls.lm.train([TEXT], order=3).save(tmp_path / "three")
    assert cli("compress", "a.txt", "--model", "two", "--format", "json").rows[0]["bytes"] == len(
        TEXT.encode()
    )
    assert "another model" in cli("decompress", "a.txt.lxz", "--model", "three", "-o", "b").err
    assert (
        "give the same" in cli("decompress", "a.txt.lxz", "-o", "b").err
        and not (tmp_path / "b").exists()
    )
    assert "there already" in cli("decompress", "a.txt.lxz", "--model", "two").err
    assert "not made by" in cli("decompress", "a.txt").err
    assert cli("decompress", "a.txt.lxz", "--model", "two", "-o", "-").out == TEXT
    row = cli("compress", "a.txt", "--codes", "--format", "json").rows[0]
    assert row["symbol"] == "space" and row["entropy"] <= row["mean_length"] < row["entropy"] + 1


@pytest.mark.parametrize("name", ["arithmetic", "huffman", "model"])
def test_format_1_still_opens(name):
    model = STORED / "model.arpa" if name == "model" else None
    assert unpacked((STORED / f"{name}.lxz").read_bytes(), model) == TEXT.encode() * 3


@pytest.mark.parametrize("smoothing", ["modified-kneser-ney", "katz", "witten-bell"])
def test_coding_takes_the_models_cross_entropy(smoothing):
    model = ls.lm.train(
        zipfian_lines(0, 2000, 500), order=3, smoothing=smoothing, input_format="tokens"
    )
    lines = zipfian_lines(1, 4000, 520)
    ids = model.preparation.marked(lines, model.vocabulary).ids
    ngram_coding.run(model.ngrams, coder := Coder.writing(10**6), ids[ids != START])
    assert 8 * len(coder.written()) == pytest.approx(
        -model.evaluate(lines)["log10_probability"][0] / np.log10(2), rel=1e-3
    )


def test_moby_dick(data):
    text = (data / "gutenberg" / "melville_moby-dick_2701-0.txt").read_bytes()
    _, size, bits, entropy = ls.compress(text, io.BytesIO()).row(0)
    assert size < 0.9 * len(bz2.compress(text, 9)) and bits == pytest.approx(entropy, rel=1e-3)


def test_neighbours_against_nltk():
    rng = random.Random(0)
    words = pl.Series(
        sorted({"".join(rng.choices("abé", k=rng.randint(1, 10))) for _ in range(250)})
    )
    spelt, edits = Spelt.of(words, "\0ab"), np.arange(words.len(), dtype=np.int32) % 2 + 1
    found = set(map(tuple, neighbours(Index.of(spelt), spelt, edits).tolist()))
    distances = {
        (j, k): edit_distance(a, b, transpositions=True)
        for j, a in enumerate(words)
        for k, b in enumerate(words)
        if abs(len(a) - len(b)) < 3
    }
    near = {pair for pair, own in distances.items() if 0 < own <= edits[pair[0]]}
    # NLTK also lets a letter come between two that are swapped.
    assert (
        found <= near
        and all(distances[pair] == 2 for pair in near - found)
        and len(found) > 0.95 * len(near)
    )


def test_slips_are_learned(write):
    words = pl.DataFrame({"term": ["kat", "cot", "kit", "keg", "kin"], "count": [5, 9, 1, 1, 1]})
    assert ls.spelling.Speller(words=words).suggest(["Cat", "kat", "zzzzz", ""])[
        "suggestion"
    ].to_list() == ["Cot", None, None, None]
    pairs = [("cit", "kit"), ("ceg", "keg"), ("cin", "kin")]
    files = {
        "a.csv": "correct,wrong\nkit,cit\nkeg,ceg\nkin,cin\n",
        "b.dat": "$kit\ncit 2\n$keg\nceg\n$kin\ncin\n",
        "c.txt": "cit->kit\nceg->keg\ncin->kin, kine\n",
    }
    for errors in (pairs, *(write(*item) for item in files.items())):
        assert (
            ls.spelling.Speller(words=words, errors=errors).suggest("CAT")["suggestion"].item()
            == "KAT"
        )


def test_wikipedias_misspellings(data):
    words = pytest.importorskip("symspellpy").__path__[0] + "/frequency_dictionary_en_82_765.txt"
    wanted = read_misspellings(data / "spelling" / "wikipedia.dat")
    errors = read_misspellings(data / "spelling" / "missp.dat").join(
        wanted, on=wanted.columns, how="anti"
    )
    found = ls.spelling.Speller(words=words, errors=errors).suggest(wanted["typed"])
    assert wanted.height == 2455 and (found["suggestion"] == wanted["meant"]).sum() >= 0.82 * 2455


def test_real_words_in_context(novels, tom):
    speller = ls.spelling.Speller(novels)
    found = speller.check("He is trying to fine out. We leave in about fifteen minuets, Zorbax.")
    assert found.select("word", "suggestion").rows() == [("fine", "find"), ("minuets", "minutes")]
    assert speller.check("He is trying to fine out, Zorbax.", real_words=False, unknown=True)[
        "word"
    ].to_list() == ["Zorbax"]
    assert (
        speller.check(tom).height < tom.document_words.sum() / 500 and speller.check("").is_empty()
    )


@pytest.mark.parametrize(
    "how", [{"order": 1}, {"cache": True}, {"smoothing": "stupid-backoff"}, {"unit": "characters"}]
)
def test_any_language_model(how):
    model = ls.lm.train([TEXT] * 30, **how)
    words = ls.frequencies(ls.from_texts([TEXT])) if "unit" in how else None
    assert ls.spell("The rde fox saw teh hen.", model=model, words=words)[
        "suggestion"
    ].to_list() == ["red", "the"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-be", "cp1252"])
def test_rewriting_leaves_all_else(cli, write, tmp_path, encoding):
    write("reference.txt", TEXT * 5)
    text = (
        "\ufeff" * (encoding == "utf-16-be")
        + "  TEH red\tfox doens’t see\r\nthe hen —\r\rCafé"
        + "\u0301" * (encoding == "utf-8")
        + " 12.  \n\n"
    )
    write("a.txt", text.encode(encoding))
    assert (
        cli(
            "spell",
            "a.txt",
            "--reference",
            "reference.txt",
            "--rewrite",
            "--no-real-words",
            "-o",
            "b.txt",
        ).status
        == 0
    )
    assert (tmp_path / "b.txt").read_bytes() == text.replace("TEH", "THE").replace(
        "doens’t", "doesn’t"
    ).encode(encoding)
    assert (
        cli("spell", "a.txt", "--reference", "reference.txt", "--format", "json").rows[0][
            "suggestion"
        ]
        == "THE"
    )
    assert (
        cli("spell", "a.txt", "--reference", "reference.txt", "--rewrite", "-o", "a.txt").status
        == 2
    )


@pytest.mark.parametrize("groups", [False, True])
def test_deciphering(novels, tom, groups):
    plain, key = (
        tom.text()[60_000:60_680],
        "".join(random.Random(0).sample(string.ascii_lowercase, 26)),
    )
    if groups:
        letters = "".join(filter(str.isalpha, plain)).upper()
        plain = " ".join(letters[k : k + 5] for k in range(0, len(letters), 5))
    found = ls.decipher(
        plain.translate(str.maketrans(string.ascii_letters, key + key.upper())), novels
    )
    assert sum(a != b for a, b in zip(plain, found.text, strict=True)) <= 10


def test_deciphering_another_alphabet(cli, data, write):
    reference = data / "udhr" / "rus.txt"
    plain, letters = ls.read(reference).text()[3000:3900].lower(), "абвгдежзиклмнопрстуфхцчшыья"
    write("a.txt", plain.translate(str.maketrans(letters, letters[7:] + letters[:7])))
    assert cli("decipher", "a.txt", "--reference", reference).out.strip() == plain.strip()
    assert "fewer than 4" in cli("decipher", write("b.txt", "a!"), "--reference", reference).err


def test_an_unlikely_suggestion_is_listed_and_not_applied():
    speller = ls.spelling.Speller(
        words=pl.DataFrame({"term": ["bat", "cat", "hat", "letter"], "count": 100})
    )
    found = speller.check("qat lettter", error_rate=0.5)
    assert found["word"].to_list() == ["qat", "lettter"] and found["probability"][0] < 0.5
    assert speller.correct("qat lettter", error_rate=0.5) == "qat letter"


def test_a_letter_that_labels_an_item_stays():
    speller = ls.spelling.Speller(ls.from_texts(["I see a hen. I saw a fox."] * 50))
    assert speller.correct("b) I see q hen.", error_rate=0.1) == "b) I see a hen."


@pytest.mark.parametrize(
    "line",
    [
        "decipher a.txt --reference a.txt --restarts 1000000000",
        "spell a.txt --reference missing --error-rate 1",
        "spell a.txt --reference a.txt --context -1",
        "compress a.txt --method zip",
    ],
)
def test_options_out_of_range(line, cli, write):
    write("a.txt", TEXT)
    assert cli(*line.split()).status == 2


def test_decoding_stops_where_the_bytes_end():
    model, ids = ls.lm.train([TEXT], order=2), np.full(100_000, -1, np.int32)
    ngram_coding.run(model.ngrams, coder := Coder.reading(b"short"), ids)
    assert not coder.is_sound and ids[-1] == -1
