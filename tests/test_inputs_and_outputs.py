"""What is read is never overwritten, and what we wrote is never read as a text."""

import os
import signal
import subprocess
import sys

import pytest

import lexiscope as ls

TABLE = "id,text\n1,The old mill stood by the river.\n2,Nobody came to the mill.\n"


@pytest.fixture
def folder(write, tmp_path):
    write("d/a.txt", "The red fox ran. The hen sat on the wall.")
    write("d/t.csv", TABLE)
    return tmp_path / "d"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def words(cli, *source):
    return cli("info", *source, "--format", "json").rows[0]["words"]


@pytest.mark.parametrize(
    "command",
    [
        "freq d -o d/t.csv",
        "freq d/*.csv -o d/t.csv",
        "freq . -o d/../d/t.csv",
        "freq d -o link.csv",
        "freq link.csv -o d/t.csv",
        "freq d/a.txt --stopwords d/t.csv -o d/t.csv",
        "keywords d/a.txt --reference d -o d/t.csv",
        "convert d -o d/a.txt",
        "compress d/a.txt -o d/a.txt",
        "freq d -o ~/d/t.csv",
    ],
)
def test_no_command_overwrites_what_it_reads(cli, folder, monkeypatch, command):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder.parent))
    os.link(folder / "t.csv", folder.parent / "link.csv")
    before = contents(folder.parent)
    result = cli(*command.split())
    assert (result.status, "is also an input" in result.err) == (2, True), result.err
    assert contents(folder.parent) == before


def test_nor_what_it_reads_on_standard_input(folder):
    with (folder / "t.csv").open("rb") as file:
        command = [sys.executable, "-m", "lexiscope", "freq", "-", "-o", file.name]
        assert subprocess.run(command, stdin=file).returncode == 2
    assert (folder / "t.csv").read_text() == TABLE


def test_no_function_overwrites_what_was_read(folder):
    corpus, before = ls.read(folder), contents(folder)
    with pytest.raises(ls.ParameterError, match="also an input"):
        ls.convert(corpus, folder / "a.txt")
    with pytest.raises(ls.ParameterError, match="also an input"):
        ls.write_table(ls.frequencies(corpus), folder / "t.csv")
    assert contents(folder) == before


def test_a_program_may_write_its_own_file_again_but_not_while_reading_it(folder, tmp_path):
    for _ in range(2):
        ls.convert(ls.read(folder), tmp_path / "all.txt")
        assert ls.read(tmp_path / "all.txt").n_tokens == ls.read(folder).n_tokens
    with pytest.raises(ls.ParameterError, match="also an input"):
        ls.compress(tmp_path / "all.txt", tmp_path / "all.txt")


def test_a_store_is_not_replaced_by_less_than_it_holds(cli, folder, tmp_path):
    cli("index", "d", "-o", "c.lsx")
    cli("lm", "train", "d", "-o", "m")
    before = contents(tmp_path)
    for command in (
        "index c.lsx --where document=a.txt -o c.lsx",
        "convert c.lsx --where document=a.txt -o c.lsx",
        "lm prune m --threshold 0.01 -o m",
        "freq c.lsx --format json -o c.lsx/lexiscope.json",
    ):
        result = cli(*command.split())
        assert result.status and ("input" in result.err or "part of" in result.err), result.err
    with pytest.raises(ls.ParameterError, match="documents that the result lacks"):
        ls.read(tmp_path / "c.lsx").where(document="a.txt").save(tmp_path / "c.lsx")
    assert {p: data for p, data in contents(tmp_path).items() if p.name != ".lock"} == {
        p: data for p, data in before.items() if p.name != ".lock"
    }
    assert cli("annotate", "c.lsx", "-o", "c.lsx").status == 0
    assert "upos" in ls.read(tmp_path / "c.lsx").layers


@pytest.mark.parametrize(
    "command",
    [
        "convert d -o d/all.txt",
        "convert d -o d/all.jsonl.gz",
        "convert d/a.txt -o d/a.tok",
        "kwic d mill -o d/lines.csv",
        "kwic d mill -o d/lines.xlsx",
        "lm train d -o d/model.arpa",
        "lm train d -o d/model",
        "freq d --plot d/plot.pdf",
        "freq d --plot d/plot.html",
        "report d -o d/report.html",
    ],
)
def test_what_we_wrote_is_no_text_of_its_folder(cli, folder, command):
    right = words(cli, "d")
    for _ in range(2):
        assert cli(*command.split()).status == 0
        assert words(cli, "d") == words(cli, "d/*") == words(cli, "d/**") == right
    assert "Lexiscope" in " ".join(ls.read(folder).notes)


def test_nor_is_what_the_shell_saved_for_us(cli, folder):
    right = words(cli, "d")
    for _ in range(2):
        with (folder / "sizes.txt").open("ab") as file:
            subprocess.run([sys.executable, "-m", "lexiscope", "info", "d"], stdout=file)
    assert [line[:2] for line in (folder / "sizes.txt").read_text().splitlines()[1::2]] == [
        "3\t"
    ] * 2
    assert words(cli, "d") == right


def test_an_output_is_read_when_it_is_asked_for_or_edited(cli, folder):
    right = words(cli, "d")
    cli("convert", "d", "-o", "d/all.txt")
    assert words(cli, "d/all.txt") == words(cli, "d", "--include", "all.txt") == right
    (folder / "all.txt").write_text("My own words")
    assert words(cli, "d") == right + 3


def test_a_shell_s_glob_does_not_double_a_text(cli, folder):
    right = words(cli, "d/a.txt")
    cli("convert", "d", "-o", "d/all.txt")
    assert words(cli, "d/a.txt", "d/all.txt") == words(cli, "d", "--include", "*.txt") == right
    folder.rename(folder.with_name("moved"))
    assert words(cli, "moved/a.txt", "moved/all.txt") == right


def test_a_table_of_results_is_known_by_its_header(cli, folder):
    right = words(cli, "d")
    (folder / "piped.txt").write_text(cli("kwic", "d", "mill").out)
    (folder / "list.txt").write_text(cli("freq", "d").out)
    assert words(cli, "d") == right


def test_converted_texts_are_read_where_their_sources_are_not(cli, folder, tmp_path):
    (tmp_path / "out").mkdir()
    cli("convert", "d/a.txt", "-o", "out/a.txt")
    cli("convert", "d/t.csv", "-o", "out/t.txt")
    assert cli("convert", "out", "-o", "out/all.txt").status == 0
    assert words(cli, "out") == words(cli, "d")
    (tmp_path / "out" / "notes.txt").write_text("Two words")
    assert words(cli, "out") == words(cli, "d") + 2


def test_standard_output_is_not_added_to_an_input(cli, folder):
    before = contents(folder)
    with (folder / "a.txt").open("ab") as file:
        done = subprocess.run([sys.executable, "-m", "lexiscope", "freq", folder], stdout=file)
    assert (done.returncode, contents(folder)) == (2, before)


def test_a_text_stays_an_input_when_it_is_edited(folder):
    table = ls.frequencies(ls.read(folder / "t.csv"))
    (folder / "t.csv").write_text(TABLE + "3,One more.\n")
    with pytest.raises(ls.ParameterError, match="also an input"):
        ls.write_table(table, folder / "t.csv")


def test_a_program_may_replace_the_model_of_an_earlier_run(folder, tmp_path):
    model = tmp_path / "m.arpa"
    subprocess.run([sys.executable, "-m", "lexiscope", "lm", "train", folder, "-o", model])
    assert ls.lm.load(model).order > 2
    ls.lm.train(folder, order=2).save(model)
    assert ls.lm.load(model).order == 2


def test_a_file_is_read_once_whatever_leads_to_it(cli, folder):
    right = words(cli, "d")
    os.link(folder / "a.txt", folder / "same.txt")
    assert words(cli, "d") == words(cli, "d", folder / "t.csv") == right
    assert "another name" in ls.read(folder).notes[0]


def test_a_state_folder_that_cannot_be_made_stops_nothing(cli, folder, monkeypatch):
    monkeypatch.setenv("LEXISCOPE_STATE", str(folder / "a.txt" / "state"))
    assert cli("freq", "d", "-o", "f.csv").status == 0


HALTED = """
import os, sys, time, lexiscope.cli.app
def halt(*_):
    print(flush=True)
    time.sleep(100)
os.replace = os.rename = halt
lexiscope.cli.app.run(sys.argv[1:])
"""


@pytest.mark.parametrize("command", ["convert d -o out/all.txt", "lm train d -o out/model"])
def test_a_draft_is_removed_once_its_process_is_dead(cli, folder, tmp_path, command):
    (out := tmp_path / "out").mkdir()
    arguments = [sys.executable, "-c", HALTED, *command.split()]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        (draft,) = out.iterdir()
        assert cli(*command.split()).status == 0
        assert draft.exists()
        process.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
    assert cli(*command.split()).status == 0
    assert [path.name for path in out.iterdir()] == [command.split("/")[-1]]


def test_a_full_disk_is_named_even_while_kernels_are_compiled(folder, tmp_path):
    resource = pytest.importorskip("resource")
    result = subprocess.run(
        [sys.executable, "-m", "lexiscope", "tokenize", folder, "-o", tmp_path / "t.json"],
        env={**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "kernels")},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert result.stderr.endswith("t.json: File too large\n")
