"""The docs' examples run, and the reference says what the code does.

`pytest --update-docs` rewrites the examples' output and the reference.
"""

import doctest
import inspect
import json
import re
import shlex

import click
import pytest
from support import ROOT, commands

import lexiscope as ls
from lexiscope.formulas.association import MEASURES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"(?ms)^```(console|pycon)\n(.*?)^```$")
DECIMAL = re.compile(r"\d[\d,]*\.\d+")
EXAMPLE_DATA = {
    "novels": "gutenberg",
    "brown.zip": "brown.zip",
    "ewt-dev.conllu.gz": "ud/en_ewt-ud-dev.conllu.gz",
    "ewt-train.conllu.gz": "ud/en_ewt-ud-train.conllu.gz",
    "sequoia-train.conllu.gz": "ud/fr_sequoia-ud-train.conllu.gz",
    "spanish-train.gz": "ner/conll2002/esp.train.gz",
    "spanish-dev.gz": "ner/conll2002/esp.testa.gz",
    "penn.zip": "ptb_sample.zip",
    "pp-training.gz": "ppattach/training.gz",
    "pp-dev.gz": "ppattach/devset.gz",
    "inaugural.zip": "speeches/inaugural.zip",
    "federalist.jsonl.gz": "federalist/papers.jsonl.gz",
    "reviews.zip": "classification/movie_reviews.zip",
    "udhr": "udhr",
    "senseval.zip": "wsd/senseval.zip",
    "wordsim": "wordsim",
    "opinosis.zip": "summarisation/opinosis.zip",
    "questions.txt": "qa/trec_qc/train.txt",
    "hansards": "word_alignment/wpt03",
    "europarl": "word_alignment/comtrans",
    "textberg": "sentence_alignment/textberg",
    "sotu.zip": "speeches/state_of_the_union.zip",
}


@pytest.fixture
def example_data(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, path in EXAMPLE_DATA.items():
        (tmp_path / name).symlink_to(data / path)


def console_transcript(block, cli):
    """The block with what its commands print now. Only those shown with output print any."""
    transcript = ""
    for line, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
        program, *arguments = shlex.split(line)
        assert program == "lexiscope"
        as_table = shown and "--format" not in arguments
        outcome = cli(*arguments, *(["--format", "table"] if as_table else []))
        assert outcome.status == 0, f"{line}\n{outcome.err}"
        transcript += f"$ {line}\n{outcome.out if shown else ''}"
    return transcript


def python_transcript(block, names, capture):
    transcript = ""
    for example in doctest.DocTestParser().get_examples(block):
        capture.readouterr()
        exec(compile(example.source, "<docs>", "single"), names)
        source = example.source.rstrip("\n").replace("\n", "\n... ")
        transcript += f">>> {source}\n{capture.readouterr().out.decode()}"
    return transcript


def check(page, current, config):
    if config.getoption("update_docs"):
        page.write_text(current, "utf-8")
    written = page.read_text("utf-8")
    # Processors differ in the last bit of a logarithm, which can tip the last decimal of a figure.
    if DECIMAL.sub("", written) != DECIMAL.sub("", current):
        assert written == current
    for ours, theirs in zip(DECIMAL.findall(written), DECIMAL.findall(current), strict=True):
        step = 10 ** -len(ours.split(".")[1])
        ours, theirs = (float(figure.replace(",", "")) for figure in (ours, theirs))
        assert ours == pytest.approx(theirs, rel=1e-6, abs=1.01 * step)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples(page, example_data, cli, capsysbinary, pytestconfig):
    if ">>> import kenlm" in page.read_text("utf-8"):
        pytest.importorskip("kenlm")
    names = {}

    def rerun(found):
        language, block = found.groups()
        if language == "console":
            return f"```console\n{console_transcript(block, cli)}```"
        return f"```pycon\n{python_transcript(block, names, capsysbinary)}```"

    check(page, EXAMPLE.sub(rerun, page.read_text("utf-8")), pytestconfig)


def test_every_cell_of_the_notebook_shows_a_table_or_a_picture(example_data):
    cells = json.loads((ROOT / "docs" / "tutorial-teacher.ipynb").read_text("utf-8"))["cells"]
    names, shown = {}, []
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        *steps, last = cell["source"]
        exec("".join(steps), names)
        shown.append(eval(last, names))
    assert shown.pop()[:6] == [1, 2, 5, 14, 42, 132]
    for result in shown:
        ways = ("_repr_html_", "_repr_svg_", "_repr_mimebundle_")
        assert next(getattr(result, way) for way in ways if hasattr(result, way))()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists()


def signature(function):
    """A signature without its annotations."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return re.sub(r"<function (\w+) at \w+>", r"\1", str(inspect.Signature(bare)))


def entries(owner, prefix):
    public = getattr(owner, "__all__", None) or [n for n in vars(owner) if not n.startswith("_")]
    for name in public:
        value = getattr(owner, name)
        if inspect.ismodule(value):
            yield from entries(value, f"{prefix}{name}.")
        elif inspect.isclass(value):
            yield f"### `{prefix}{name}`\n\n{inspect.getdoc(value)}\n"
            yield from entries(value, f"{name}.")
        elif inspect.isfunction(value) and value.__doc__:
            yield (
                f"### `{prefix}{name}`\n\n```text\n{name}{signature(value)}\n\n"
                f"{inspect.getdoc(value)}\n```\n"
            )


def command_help(name, command):
    """A command's help, less the sections that every command shares."""
    text = command.get_help(
        click.Context(
            command,
            info_name=f"lexiscope {name}",
            terminal_width=96,
            help_option_names=["-h", "--help"],
        )
    )
    if name != "freq":
        text = re.sub(r"(?ms)^Reading:\n.*?\n\n", "Reading: as for freq.\n\n", text)
        text = re.sub(r"(?ms)^Output:\n  --format.*?\n\n", "Output: as for freq.\n\n", text)
    return f"### `{name}`\n\n```text\n{text}\n```\n"


def test_table_of_measures(pytestconfig):
    page = ROOT / "docs" / "collocations.md"
    heading = "| `--measure` | Formula | Favours |\n| --- | --- | --- |\n"
    rows = "".join(
        f"| `{name}` | {re.sub('[{}]', '', measure.formula)} | {measure.favours} |\n"
        for name, measure in MEASURES.items()
    )
    before, found, after = page.read_text("utf-8").partition(heading)
    assert found
    check(page, before + heading + rows + re.sub(r"\A(\|.*\n)*", "", after), pytestconfig)


def test_reference(pytestconfig):
    parts = [
        "# Reference\n\nMade from the help texts and the docstrings.\n\n## Commands\n",
        *(command_help(name, command) for name, command in commands().items()),
        "## Python\n\nAfter `import lexiscope as ls`:\n",
        *entries(ls, "ls."),
    ]
    check(ROOT / "docs" / "reference.md", "\n".join(parts), pytestconfig)
