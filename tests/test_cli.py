import codecs
import inspect
import io
import json
import os
import re
import runpy
import signal
import subprocess
import sys

import openpyxl
import polars as pl
import pytest
from support import ROOT, commands

import lexiscope as ls
from lexiscope.cli.terminal_table import table_lines

LEXISCOPE = [sys.executable, "-m", "lexiscope"]
TEXT = "The red fox saw the red hen. The hen ran, and the fox ran too.\n" * 6
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes and terminals")


COMMANDS = commands()
FUNCTIONS = {
    "freq": "frequencies",
    "kwic": "concordance",
    "lm eval": "lm evaluate",
    "split": "Corpus split",
    "train tagger": "tagging train",
    "train pipeline": "annotation train_pipeline",
    "train parser": "annotation train_parser",
    "train chunker": "tagging train_chunker",
    "train entities": "tagging train_entities",
    **{name: f"tagging {name}" for name in ("chunk", "spans", "relations")},
    "tagger": "tagging",
    **{name: f"parsing {name}" for name in ("draw", "trace", "parse", "attach", "grammar")},
    "train grammar": "parsing train_grammar",
    **{f"grammar {name}": f"parsing Grammar {name}" for name in ("normal-form", "generate")},
    **{f"tagger {name}": f"tagging {name}" for name in ("rules", "probabilities", "transducer")},
    **{name: f"passages {name}" for name in ("retrieve", "questions")},
    "train summarizer": "passages train_summarizer",
    "train questions": "passages train_questions",
    "vectors": "meaning vectors",
    "train translator": "translation train_translator",
    **{f"align {name}": f"translation align_{name}" for name in ("sentences", "words")},
    **{f"align {name}": f"translation {name}" for name in ("concordance", "dictionary")},
    "align phrases": "translation phrase_table",
    "align score": "translation score_links",
    "align probabilities": "translation Aligner probabilities",
    "align convert": "translation write_pairs",
}
OTHER_FUNCTIONS = {
    "align sentences": ("gold", "languages"),
    "align words": ("gold", "gold_from", "pair"),
    "align concordance": ("target", "languages"),
    "align dictionary": ("target", "languages"),
    "align probabilities": ("rounds",),
    "translate": ("reference",),
    "senses": ("save", "rules"),
    "evaluate": ("confusion", "errors"),
    "tagger transducer": ("text",),
    "relations": ("model",),
    "sketch": ("lines",),
    "compress": ("codes",),
    "spell": ("rewrite",),
    "decipher": ("key",),
    "parse": ("draw", "explain"),
    "grammar normal-form": ("back",),
}


@pytest.fixture
def text(write):
    return write("a.txt", TEXT)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(cli, name):
    outcome = cli(*name.split(), "--help")
    assert outcome.status == 0
    assert f"lexiscope {name}" in outcome.out.split("Example:")[1]


@pytest.mark.parametrize("name", COMMANDS)
def test_options_are_the_functions_parameters(name):
    function = ls
    for part in FUNCTIONS.get(name, name).replace("-", "_").split():
        function = getattr(function, part, None) or getattr(ls.lm.LanguageModel, part)
    parameters = dict(inspect.signature(function).parameters)
    if name.startswith("lm "):  # which opens its model with `load`
        parameters.setdefault("prepare", inspect.signature(ls.lm.load).parameters["prepare"])
    for option in COMMANDS[name].params:
        if getattr(option, "section", "") == "Options" and not option.required:
            if option.name in OTHER_FUNCTIONS.get(name, ()):
                continue
            default = parameters[option.name].default
            assert option.to_info_dict()["default"] == default or option.multiple


@pytest.mark.parametrize(
    ("arguments", "function"),
    [
        (["info"], ls.info),
        (["tokenize"], ls.tokenize),
        (["freq", "--n", "2"], lambda corpus: ls.frequencies(corpus, n=2)),
        (["kwic", "r* hen"], lambda corpus: ls.concordance(corpus, "r* hen")),
        (["dispersion", "fox"], lambda corpus: ls.dispersion(corpus, "fox")),
        (["collocations"], ls.collocations),
        (["spectrum"], ls.spectrum),
        (["diversity"], ls.diversity),
        (["lengths"], ls.lengths),
        (["zipf"], ls.zipf),
        (["growth"], ls.growth),
    ],
)
def test_commands_give_the_functions_tables(cli, text, tmp_path, arguments, function):
    name, *rest = arguments
    assert cli("index", text, "-o", "stored").status == 0
    expected = function(ls.read(text)).to_dicts()
    for source in (text, "stored"):
        outcome = cli(name, source, *rest, "--format", "json")
        assert outcome.rows == expected
        assert f"Settings: lexiscope {ls.__version__} {name}" in outcome.err
    if any(option.name == "plot" for option in COMMANDS[name].params):
        assert cli(name, text, *rest, "--plot", "p.svg").status == 0
        assert (tmp_path / "p.svg").read_text(encoding="utf-8").startswith("<svg")


def test_output_formats(cli, text, tmp_path):
    expected = ls.frequencies(ls.read(text)).select("term", "count")
    readers = {
        "csv": pl.read_csv,
        "tsv": lambda file: pl.read_csv(file, separator="\t"),
        "json": pl.read_json,
        "jsonl": pl.read_ndjson,
    }
    for name, read in readers.items():
        printed = io.BytesIO(cli("freq", text, "--format", name).out.encode())
        assert read(printed).select("term", "count").equals(expected)
    for name, read in {**readers, "parquet": pl.read_parquet}.items():
        assert cli("freq", text, "-o", f"f.{name}").out == ""
        assert read(tmp_path / f"f.{name}").select("term", "count").equals(expected)
    for ending, start in (("png", b"\x89PNG"), ("pdf", b"%PDF"), ("html", b"<!doctype")):
        cli("freq", text, "--plot", f"p.{ending}")
        assert (tmp_path / f"p.{ending}").read_bytes().startswith(start)


def test_text_stays_text_in_a_spreadsheet(cli, write, tmp_path):
    source = write("t.txt", "=1+1 -ing é 007"), "--input-format", "tokens"
    cli("freq", *source, "-o", "f.csv")
    cli("freq", *source, "-o", "f.xlsx")
    assert (tmp_path / "f.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert pl.read_csv(tmp_path / "f.csv")["term"].to_list() == ["'-ing", "007", "'=1+1", "é"]
    cells = openpyxl.load_workbook(tmp_path / "f.xlsx").active["B"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (term, "s") for term in ("-ing", "007", "=1+1", "é")
    ]
    assert cli("freq", *source, "--format", "json").rows[2]["term"] == "=1+1"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("freq missing.txt", 1, "no file or folder 'missing.txt'"),
        ("freq a.txt -o no/f.csv", 1, "there is no folder"),
        ("report a.txt -o no/r.html", 1, "there is no folder"),
        ("freq a.txt --stopwords nope", 1, "neither a file nor"),
        ("freq a.txt --format csv -o a.txt", 2, "is also an input"),
        ("freq a.txt -o f.doc", 2, "cannot tell the format"),
        ("freq a.txt --plot p.gif", 2, ".svg"),
        ("freq a.txt --n 0", 2, "1 or more"),
        ("freq a.txt --split (", 2, "not valid"),
        ("freq a.txt --encoding nope", 2, "unknown encoding"),
        ("freq a.txt --input-format nope", 2, "choose from text"),
        ("collocations a.txt --measure nope", 2, "choose from"),
        ("freq", 2, "Missing argument"),
        ("kwic a.txt zebra", 0, "0 hits"),
    ],
)
def test_exit_status_and_message(cli, text, arguments, status, message):
    outcome = cli(*arguments.split())
    assert outcome.status == status
    assert message in outcome.err
    assert text.read_text() == TEXT


def test_terminal_table_is_aligned_cut_and_inert():
    table = pl.DataFrame({"left": ["x" * 60 + "end", "字\x1b[2J"], "count": [1234, 5]})
    assert list(table_lines(table, 24, colour=False)) == [
        "             left  count",
        "─────────────────  ─────",
        "…xxxxxxxxxxxxxend  1,234",
        "        字\\x1b[2J      5",
    ]


def loaded_modules(*arguments):
    script = (
        "import json, sys; from lexiscope.cli.app import run; run(sys.argv[1:]);"
        "print(json.dumps(list(sys.modules)), file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    return set(json.loads(done.stderr.splitlines()[-1]))


def test_commands_import_only_what_they_need(text, tmp_path):
    ls.index(text, tmp_path / "stored")
    assert not {"numpy", "polars"} & loaded_modules("--help")
    for arguments in (["freq"], ["kwic", "the r*"], ["collocations"]):
        loaded = loaded_modules(arguments[0], tmp_path / "stored", *arguments[1:])
        assert not {"numba", "scipy", "altair"} & loaded


@posix_only
def test_closed_pipe_is_quiet(write):
    command = [*LEXISCOPE, "tokenize", "-q", write("long.txt", TEXT * 2000)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@posix_only
def test_progress_bar_then_interrupt_in_a_terminal():
    import pty

    screen, terminal = pty.openpty()
    # A job in the background inherits an ignored SIGINT.
    heed = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    pipes = {**heed, "stdin": subprocess.PIPE, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(
        [*LEXISCOPE, "freq", "-"], env={**os.environ, "TERM": "xterm"}, **pipes
    ) as run:
        shown = b""
        while b"Reading" not in shown:
            shown += os.read(screen, 4096)
        run.send_signal(signal.SIGINT)
        while b"Interrupted" not in shown and b"Traceback" not in shown:
            shown += os.read(screen, 4096)
        assert run.wait() == 130
    assert not re.search(rb"Traceback", shown)
    os.close(screen)
    os.close(terminal)


def test_any_corpus_that_is_written_can_be_stored(cli, text, tmp_path):
    assert cli("convert", text, "-o", tmp_path / "a.lsx").status == 0
    assert ls.read(tmp_path / "a.lsx").text() == ls.read(text).text()


def test_an_empty_result_is_shown_though_it_has_no_plot(cli, text, tmp_path):
    result = cli("collocations", text, "--min-count", 999, "--plot", tmp_path / "a.svg")
    assert result.status == 0
    assert "nothing to draw" in result.err
    assert result.out.startswith("term")


def test_every_command_is_timed():
    jobs = runpy.run_path(ROOT / "benchmarks" / "everything" / "jobs.py")["COMMANDS"]
    untimed = [
        name for name in COMMANDS if not any(f"{job} ".startswith(f"{name} ") for job in jobs)
    ]
    assert untimed == ["serve"]
