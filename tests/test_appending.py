"""Adding to a store, resuming a build, and what must never damage one."""

import os
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from polars.testing import assert_frame_equal
from scale_support import assert_indexed, assert_same_corpus, write_documents

import lexiscope as ls
from lexiscope.formats import in_parts
from lexiscope.runtime import store

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and limits")
PATTERN = "{year}-text.txt"


@pytest.fixture
def old(tmp_path):
    return write_documents(tmp_path / "old", 3, 500)


@pytest.fixture
def new(tmp_path):
    return write_documents(tmp_path / "new", 8, 12_000, first=3)


@pytest.fixture
def stored(old, tmp_path):
    ls.index(old, tmp_path / "c.lsx", name_pattern=PATTERN)
    return tmp_path / "c.lsx"


def together(tmp_path, *folders):
    for folder in folders:
        shutil.copytree(folder, tmp_path / "all", dirs_exist_ok=True)
    return ls.read(tmp_path / "all", name_pattern=PATTERN)


def test_appending_is_indexing_all_at_once(cli, old, new, stored, tmp_path):
    expected, reader = together(tmp_path, old, new), ls.read(stored)
    before = ls.concordance(reader, "w2 w1")
    shutil.rmtree(old)
    assert "Added 8 documents" in cli("index", new, "-o", stored, "--append").err
    assert_same_corpus(ls.read(stored), expected)
    assert_indexed(stored)
    assert_frame_equal(ls.concordance(reader, "w2 w1"), before)


def test_a_document_is_not_added_twice(old, stored, write, caplog):
    changed = write("1900-text.txt", "Another text.")
    for _ in range(2):
        assert ls.index(old, stored, append=True).n_documents in (3, 4)
        assert ls.index(changed, stored, append=True).text("1900-text.txt (2)") == "Another text."
    assert ls.read(stored).n_documents == 4
    assert "Left out 3 documents already stored" in caplog.text


def test_appending_to_nothing_makes_a_store(old, tmp_path, caplog):
    assert ls.index(old, tmp_path / "c", append=True).n_documents == 3
    assert "no corpus at" in caplog.text


def test_texts_that_do_not_match_the_store_are_refused(stored, write, tmp_path):
    text = write("1950-text.txt", "It is so.")
    for options in ({"token_pattern": r"\w+"}, {"input_format": "tokens"}):
        with pytest.raises(ls.InputError, match="not cut into tokens as the stored"):
            ls.index(text, stored, append=True, **options)
    ls.index(write("a.vrt", "It\tPRP\nis\tVBZ\n"), tmp_path / "tagged")
    with pytest.raises(ls.InputError, match="which the new texts lack"):
        ls.index(write("b.md", "Plain."), tmp_path / "tagged", append=True)
    with pytest.raises(ls.InputError, match="which the stored corpus lacks"):
        ls.index(tmp_path / "tagged", stored, append=True)
    assert ls.read(stored).n_documents == 3


def test_a_failed_first_build_leaves_nothing(write, tmp_path):
    with pytest.raises(ls.InputError, match="no text"):
        ls.index(write("empty.txt", ""), tmp_path / "c")
    assert not (tmp_path / "c").exists()


def test_parts_of_mixed_and_bad_files_are_as_one_reading(new, write, tmp_path):
    write("new/0.csv", "id,text,year\na,One row here.,1850\nb,And another.,1851\n")
    write("new/1905.conllu", "# newdoc id = x\n1\tHi\thi\tINTJ\t_\t_\t0\troot\t_\t_\n\n")
    write("new/1907.txt.gz", b"\x1f\x8b\x08 damaged")
    write("new/1908.iob", "fine\tO\n\n" * 3 + "too\tmany\tcolumns\there\n")
    write("new/sub/z.png", b"\x89PNG\r\n\x1a\n\0\0\0\0")
    whole, parted = ls.read(new), ls.index(new, tmp_path / "c", memory="1M")
    assert_same_corpus(parted, whole)
    assert parted.notes == whole.notes and "1907.txt.gz" in " ".join(parted.notes)
    assert parted.settings == whole.settings


def test_an_interrupted_build_resumes(cli, new, tmp_path, monkeypatch):
    read, read_part = [], in_parts.read_part

    def interrupted_once(options, files):
        read.append(files[0].name)
        if len(read) == 3:
            raise KeyboardInterrupt
        return read_part(options, files)

    monkeypatch.setattr(in_parts, "read_part", interrupted_once)
    command = "index", new, "-o", "c", "--memory", "1M"
    assert cli(*command).status == 130
    assert "the same `index` command resumes it" in cli("info", "c").err
    (new / read[0]).write_text((new / read[0]).read_text().replace("w1 ", "w9 "))
    assert "Resuming: 1 of" in cli(*command).err
    assert (read.count(read[0]), read.count(read[1])) == (2, 1)
    assert_same_corpus(ls.read(tmp_path / "c"), ls.read(new))
    assert not (tmp_path / "c" / store.UNFINISHED).exists()


def test_writers_take_turns_and_readers_see_whole_stores(stored, tmp_path):
    folders = [write_documents(tmp_path / f"n{k}", 1, 500, first=10 + k) for k in range(6)]
    with ThreadPoolExecutor(3) as pool:
        writing = [pool.submit(ls.index, folder, stored, append=True) for folder in folders]
        while not all(each.done() for each in writing):
            corpus = ls.read(stored)
            assert corpus.document_words.tolist() == [500] * corpus.n_documents
    assert max(each.result().n_documents for each in writing) == 9


def test_a_save_between_the_header_and_its_files(stored, monkeypatch):
    open_all, saves = store.Store._open_all, [ls.from_texts(["New."])]

    def late(self, header):
        if saves:
            saves.pop().save(stored)
        open_all(self, header)

    monkeypatch.setattr(store.Store, "_open_all", late)
    assert ls.read(stored).text() == "New."


KILLED = """
import os, signal, sys, lexiscope as ls
source, target, append, left = sys.argv[1:4] + [int(sys.argv[4])]
def watch(event, arguments):
    global left
    if event in ("open", "os.rename", "os.remove", "os.mkdir") and target in str(arguments[0]):
        if (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
ls.index(source, target, append=append == "True", memory="1M", name_pattern="{year}-text.txt")
print(-left)
"""


@posix_only
@pytest.mark.parametrize("append", [False, True])
def test_kill_9_at_random_points(old, new, stored, tmp_path, append):
    before, after = ls.read(stored), together(tmp_path, *[old] * append, new)

    def attempt(step):
        target = shutil.copytree(stored, tmp_path / f"at-{step}")
        line = [sys.executable, "-c", KILLED, new, target, str(append), str(step)]
        return target, subprocess.run(line, capture_output=True)

    steps = int(attempt(0)[1].stdout)
    chance = random.Random(append)
    for step in (
        *chance.sample(range(1, steps - 60), 2),
        *chance.sample(range(steps - 60, steps), 3),
    ):
        target, run = attempt(step)
        assert run.returncode == -signal.SIGKILL
        found = ls.read(target)
        assert_same_corpus(found, before if found.n_documents == 3 else after)
        again = ls.index(new, target, append=append, memory="1M", name_pattern=PATTERN)
        assert_same_corpus(again, after)
        assert len(list(target.glob("*.npy"))) == len(list(stored.glob("*.npy")))


@posix_only
@pytest.mark.parametrize("room", [1_000, 150_000, 300_000])
def test_a_disk_that_fills_up(new, stored, room):
    """A limit on the size of files makes the system refuse a write midway, as a full disk does."""
    import resource

    names, limits = sorted(os.listdir(stored)), resource.getrlimit(resource.RLIMIT_FSIZE)  # noqa: PTH208
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(ls.InputError, match="cannot write"):
            ls.index(new, stored, append=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sorted(path.name for path in stored.iterdir()) == names
    assert ls.read(stored).n_documents == 3


def test_space_is_checked_before_writing(new, stored, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(1, 1, 100))
    with pytest.raises(ls.InputError, match="MB more are needed on the disk"):
        ls.index(new, stored)
    assert ls.read(stored).n_documents == 3
