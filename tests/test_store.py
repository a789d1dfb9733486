import json
import random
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


def test_damage_that_opening_passes_over_is_named_when_it_trips_a_command(stored, cli, monkeypatch):
    monkeypatch.setattr(storage, "CORPUS", replace(storage.CORPUS, checked_bytes=0))
    ids = next(stored.glob("*word.ids.npy"))
    ids.write_bytes(ids.read_bytes()[:-2] + b"\xff\xff")
    result = cli("freq", stored)
    assert result.status == 1
    assert "word.ids.npy have changed" in result.err
