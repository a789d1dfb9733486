import json
import pickle
import random
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import pytest
from polars.testing import assert_frame_equal
from support import ROOT, random_corpus

import lexiscope as ls
from lexiscope.corpus import storage
from lexiscope.lm import loading


@pytest.fixture
def stored(tmp_path):
    ls.from_texts(["The old  text.", "More,\nthe end."]).save(tmp_path / "c.lsx")
    return tmp_path / "c.lsx"


@pytest.mark.parametrize("seed", range(3))
def test_round_trip(tmp_path, seed):
    corpus = random_corpus(seed)
    corpus.save(tmp_path / "c")
    opened = ls.read(tmp_path / "c")
    assert_frame_equal(ls.tokenize(opened), ls.tokenize(corpus))
    assert_frame_equal(ls.concordance(opened, "w0 *"), ls.concordance(corpus, "w0 *"))
    assert opened.settings == corpus.settings


def test_saving_over_a_store_leaves_only_the_new_files(stored):
    before = {path.name for path in stored.glob("*.npy")}
    ls.read(stored).save(stored)
    after = {path.name for path in stored.glob("*.npy")}
    assert len(after) == len(before) and not after & before
    assert ls.read(stored).text() == "The old  text."


def test_other_folders_and_files_are_never_replaced(write, tmp_path):
    thesis = write("work/thesis.txt", "precious")
    for target in (tmp_path / "work", thesis, tmp_path / "no/such/folder"):
        with pytest.raises(ls.InputError, match="cannot write"):
            ls.index(thesis, target)
    assert [path.read_text() for path in (tmp_path / "work").iterdir()] == ["precious"]


@pytest.mark.parametrize("damage", ["truncate", "change", "remove"])
def test_any_damaged_file_is_an_error(stored, damage):
    for path in list(stored.iterdir()):
        whole = path.read_bytes()
        if damage == "remove":
            path.unlink()
        else:
            path.write_bytes(
                whole[:-1] + (b"" if damage == "truncate" else bytes([whole[-1] ^ 64]))
            )
        with pytest.raises(ls.InputError, match=r"c\.lsx is damaged"):
            ls.read(stored)
        path.write_bytes(whole)


def test_format_1_still_opens():
    corpus = ls.read(ROOT / "tests" / "stores" / "corpus-1")
    assert [corpus.text(k) for k in range(2)] == ["The old  café.\nIt shut.", "More, the end."]
    assert ls.concordance(corpus, "the")["document"].to_list() == ["first", "second"]
    assert corpus.n_sentences == 3


def test_newer_format(stored):
    header = json.loads((stored / "lexiscope.json").read_text())
    (stored / "lexiscope.json").write_text(json.dumps({**header, "format_version": 99}))
    with pytest.raises(ls.InputError, match="newer Lexiscope"):
        ls.read(stored)


def test_reading_options_cannot_change_a_store(stored):
    with pytest.raises(ls.ParameterError, match="split"):
        ls.read(stored, split="x")


KILLED_SAVE = """
import os, signal, sys, lexiscope as ls
left = int(sys.argv[2])
def fsync(_):
    global left
    if (left := left - 1) == 0:
        os.kill(os.getpid(), signal.SIGKILL)
os.fsync = fsync
ls.read(sys.argv[3]).save(sys.argv[1])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("files_written", [1, 5, 10])
def test_a_killed_save_leaves_the_earlier_store_whole(stored, tmp_path, files_written):
    ls.from_texts(["New."]).save(tmp_path / "new")
    command = [sys.executable, "-c", KILLED_SAVE, stored, str(files_written), tmp_path / "new"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert ls.read(stored).text() == "The old  text."


def test_size_of_a_novel(tom, tmp_path):
    tom.save(tmp_path / "tom")
    assert sum(path.stat().st_size for path in (tmp_path / "tom").iterdir()) <= 12 * tom.n_tokens


def test_any_changed_bit_of_a_header_is_an_error_or_changes_nothing(stored):
    header, rng = stored / "lexiscope.json", random.Random(0)
    whole, expected = header.read_bytes(), ls.read(stored)
    for _ in range(200):
        changed = bytearray(whole)
        changed[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        header.write_bytes(changed)
        with suppress(ls.InputError):
            assert ls.read(stored).settings == expected.settings


def flip_a_bit(path, rng):
    """One that is not in the array's header, and that leaves every number in range."""
    data = bytearray(path.read_bytes())
    data[rng.randrange(128, len(data)) // 8 * 8] ^= 1
    path.write_bytes(data)


@pytest.fixture
def unchecked(monkeypatch):
    """Every store is then opened as a very large one is."""
    monkeypatch.setattr(storage, "CORPUS", replace(storage.CORPUS, checked_bytes=0))
    monkeypatch.setattr(loading, "MODEL", replace(loading.MODEL, checked_bytes=0))


@pytest.mark.parametrize("least_for_large", [1, 1 << 17])
@pytest.mark.parametrize(
    "command",
    [
        ["freq"],
        ["freq", "--n", "2"],
        ["info", "--per-document"],
        ["collocations"],
        ["tokenize"],
        ["kwic", "*"],
        ["convert", "-o", "-", "--output-format", "text"],
    ],
    ids=" ".join,
)
def test_a_command_that_reads_most_of_a_store_never_gives_another_result(
    cli, tmp_path, monkeypatch, unchecked, command, least_for_large
):
    monkeypatch.setattr(storage, "LARGE_VOCABULARY", least_for_large)
    random_corpus(0).save(tmp_path / "c")
    rng, arguments = random.Random(0), [command[0], "c", *command[1:]]
    right = cli(*arguments)
    assert right.status == 0
    for path in sorted((tmp_path / "c").glob("*.npy")):
        whole = path.read_bytes()
        flip_a_bit(path, rng)
        result = cli(*arguments)
        assert (result.status, result.out) == (0, right.out) or "is damaged" in result.err, path
        assert path.name in cli("verify", "c").err
        path.write_bytes(whole)


def test_looking_up_a_rare_word_does_not_read_the_store(tmp_path, unchecked):
    ls.from_texts(["One owl. " + "The end. " * 20_000]).save(tmp_path / "c")
    ids = next((tmp_path / "c").glob("*word.ids.npy"))
    ids.write_bytes(ids.read_bytes()[:-1] + b"\0")
    corpus = ls.read(tmp_path / "c")
    assert ls.concordance(corpus, "owl").height == 1
    with pytest.raises(ls.InputError, match="is damaged"):
        ls.frequencies(corpus, n=2)


def test_a_command_checks_all_of_a_store_that_python_checks_in_part(cli, tmp_path, monkeypatch):
    ls.from_texts(["One owl. " + "The end. " * 20_000]).save(tmp_path / "c")
    size = sum(path.stat().st_size for path in (tmp_path / "c").iterdir())
    monkeypatch.setattr(storage, "CORPUS", replace(storage.CORPUS, checked_bytes=size // 3))
    flip_a_bit(next((tmp_path / "c").glob("*index_positions.npy")), random.Random(0))
    assert ls.concordance(ls.read(tmp_path / "c"), "owl").height == 1
    assert "is damaged" in cli("kwic", "c", "owl").err


def test_saving_does_not_give_damage_new_checksums(stored, tmp_path, unchecked):
    flip_a_bit(next(stored.glob("*index_positions.npy")), random.Random(0))
    with pytest.raises(ls.InputError, match="is damaged"):
        ls.read(stored).save(tmp_path / "copy")


@pytest.mark.parametrize("settings", [{}, {"cache": True}], ids=str)
def test_a_changed_bit_of_a_model_is_found_by_scoring(tmp_path, unchecked, settings):
    corpus = ls.from_texts([random_corpus(seed).text() for seed in range(200)])
    ls.lm.train(corpus, order=3, **settings).save(tmp_path / "m")
    flip_a_bit(next((tmp_path / "m").glob("*ngrams.probabilities.npy")), random.Random(0))
    with pytest.raises(ls.InputError, match=r"probabilities\.npy have changed"):
        ls.lm.load(tmp_path / "m").evaluate(corpus)
    with pytest.raises(ls.InputError, match=r"probabilities\.npy have changed"):
        model = ls.lm.load(tmp_path / "m")
        for text in corpus.texts():
            model.evaluate(text) if settings else model.log10_probability(text)


@pytest.mark.parametrize("path", sorted((ROOT / "tests" / "stores").glob("*/lexiscope.json")))
def test_verify_takes_every_kind_of_store(cli, path):
    (row,) = cli("verify", path.parent, "--format", "json").rows
    parts = [*path.parent.glob("*.npy"), *path.parent.glob("*.parquet")]
    assert row["kind"] == json.loads(path.read_text())["kind"]
    assert (row["files"], row["bytes"]) == (len(parts), sum(p.stat().st_size for p in parts))


def test_verify_names_what_is_no_store(write):
    with pytest.raises(ls.InputError, match="not a stored corpus or model"):
        ls.verify(write("a.txt", "words"))


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_packed_store_is_to_be_unpacked(stored, tmp_path, cli, kind):
    packed = shutil.make_archive(tmp_path / "packed", kind, tmp_path, "c.lsx")
    for result in cli("info", packed), cli("verify", packed):
        assert result.status == 1
        assert "unpack it" in result.err


def test_a_stored_corpus_can_be_pickled(stored):
    assert pickle.loads(pickle.dumps(ls.read(stored))).text() == "The old  text."
