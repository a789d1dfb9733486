"""What Windows does otherwise, emulated where the tests do not run on it."""

import errno
import mmap
import ntpath
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import numpy as np
import pytest
from support import ROOT, random_corpus

import lexiscope as ls
from lexiscope.cli import app
from lexiscope.formats.sources import listing
from lexiscope.runtime import cluster, spill
from lexiscope.runtime.memory import budget
from lexiscope.web import uploads


@pytest.fixture
def mapping_rewinds(monkeypatch):
    """CPython's `mmap` on Windows moves the file to its start."""

    class Rewinding(mmap.mmap):
        def __new__(cls, descriptor, *arguments, **options):
            os.lseek(descriptor, 0, os.SEEK_SET)
            return super().__new__(cls, descriptor, *arguments, **options)

    monkeypatch.setattr(mmap, "mmap", Rewinding)
    monkeypatch.delattr(os, "posix_fallocate", raising=False)


def test_a_spilled_array_grows_after_it_was_mapped(mapping_rewinds):
    array, parts = spill.GrowingArray(np.int64), np.arange(1_000_000).reshape(10, -1)
    with budget("1M"):
        for part in parts:
            array.append(part)
            assert array.view()[-1] == part[-1]
    assert isinstance(array.view().base, np.memmap)
    assert np.array_equal(array.view(), parts.ravel())


def test_a_model_trained_beyond_its_budget(mapping_rewinds):
    rng = np.random.default_rng(0)
    corpus = ls.from_texts([" ".join(map(str, row)) for row in rng.zipf(1.5, (8000, 20)) % 999])
    free, tight = (ls.lm.train(corpus, order=3, memory=size) for size in (None, "1M"))
    assert tight.evaluate(corpus).equals(free.evaluate(corpus))


def test_workers_are_not_sent_the_name_of_a_temporary_file(tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "_new_file", lambda: (tmp_path / "local").open("w+b"))
    (shared := tmp_path / "shared").mkdir()
    with budget("1M"):
        array = spill.allocate(1 << 20, np.int64)
    assert (tmp_path / "local").exists()
    assert Path(cluster._place(array, shared)[0]).parent == shared


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ([r"C:\texts\a.txt", r"D:\more\a.txt"], ["C:/texts/a.txt", "D:/more/a.txt"]),
        ([r"C:\Texts\a.txt", r"c:\texts\old\b.txt"], ["a.txt", "old/b.txt"]),
        ([r"C:\a.txt", r"\\server\share\b.txt"], ["C:/a.txt", "//server/share/b.txt"]),
    ],
)
def test_names_of_sources_on_drives(monkeypatch, files, names):
    monkeypatch.setattr(listing, "os", SimpleNamespace(path=ntpath, sep="\\"))
    root = listing._common_folder([PureWindowsPath(file).parent for file in files])
    assert [listing._name_below(root, file) for file in files] == names


def test_help_and_errors_into_a_pipe_of_a_legacy_code_page():
    def run(*arguments):
        command = [sys.executable, "-m", "lexiscope", *arguments]
        return subprocess.run(
            command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "cp1252"}
        )

    assert "χ" in run("stats", "chi-square", "--help").stdout.decode()
    failed = run("freq", "χ.txt")
    assert failed.returncode == 1 and b"Traceback" not in failed.stderr


def test_no_file_is_opened_in_the_locale_s_encoding():
    arguments = ["--isolated", "--preview", "--select", "PLW1514", ROOT / "src"]
    pytest.importorskip("ruff")
    assert subprocess.run([sys.executable, "-m", "ruff", "check", *arguments]).returncode == 0


def test_a_closed_pipe_is_an_invalid_argument(monkeypatch):
    error = OSError(errno.EINVAL, "Invalid argument")
    monkeypatch.setattr(app, "sys", SimpleNamespace(platform="win32", stdout=sys.stdout))
    assert app._is_closed_pipe(error)
    assert not app._is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "a?.csv"))


def test_a_target_that_a_spreadsheet_has_open(write, monkeypatch):
    def refuse(*_):
        error = PermissionError(errno.EACCES, "Access is denied")
        error.winerror = 5
        raise error

    target = write("f.csv", "earlier")
    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(ls.InputError, match="another program has it open"):
        ls.write_table(ls.frequencies(random_corpus(0)), target)
    assert [path.read_text() for path in target.parent.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("given", "saved"),
    [
        ("a: b?.txt", "a_ b_.txt"),
        ("aux.txt", "_aux.txt"),
        ("notes. ", "notes"),
        (r"C:\x\é.txt", "é.txt"),
    ],
)
def test_an_upload_gets_a_name_that_windows_allows(given, saved):
    assert uploads.file_name(given) == saved
