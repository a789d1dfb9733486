import json
import logging
from dataclasses import dataclass

import pytest
from hypothesis import settings
from support import DATA, TOM_SAWYER

import lexiscope as ls
from lexiscope.cli.app import run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--update-docs", action="store_true", help="rewrite the docs' examples")


@pytest.fixture(scope="session", autouse=True)
def state_folder(tmp_path_factory):
    """Keeps the record of the files that tests write out of the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEXISCOPE_STATE", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def usual_log_level():
    """A workbench lowers it for good, which would let one test's commentary into the next."""
    logging.getLogger("lexiscope").setLevel(logging.NOTSET)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsysbinary, monkeypatch, tmp_path):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        capsysbinary.readouterr()
        status = run([str(argument) for argument in arguments])
        out, err = capsysbinary.readouterr()
        return Outcome(status, out.decode(), err.decode())

    return command


@pytest.fixture
def write(tmp_path):
    """Writes a file below the test's folder, and gives its path."""

    def file(name, contents):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return file


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the shared test data is not here")
    return DATA


@pytest.fixture(scope="session")
def tom(data):
    return ls.read(TOM_SAWYER)


@pytest.fixture(scope="session")
def brown(data):
    return ls.read(data / "brown.zip", input_format="tagged")


@pytest.fixture(scope="session")
def brown_documents(brown):
    """Lower case, a sentence a line."""
    return [text.strip().lower() + "\n" for text in brown.texts()]
