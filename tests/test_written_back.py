"""What the models' commands write is read back whole, however odd its words."""

import gzip
import html
from urllib.parse import unquote

import numpy as np
import polars as pl
import pytest
from copy_support import made_up_texts
from lxml import etree

import lexiscope as ls
from lexiscope.meaning.word_vectors import WordVectors
from lexiscope.translation.translator.phrases import write_moses

ODD = [
    "Brontë",
    "中文",
    "a\"b'c",
    "<b>&amp;",
    "#",
    "#x",
    "|",
    "|||",
    "[1]",
    "(",
    ":)",
    "->",
    "\\",
    "%",
    "%20",
    "a/b",
    "_",
    "=1+1",
    "<eps>",
    "--",
    "a\xa0b",
]


def words_of(corpus):
    return corpus.layers["word"].values().to_list()


@pytest.fixture
def treebank(write):
    """Each odd word starts one sentence and ends another."""
    rows = "1\t{0}\t{0}\tNOUN\tNN\t_\t2\tnsubj\t_\t_\n2\tsaw\tsee\tVERB\tVBD\t_\t0\troot\t_\t_\n3\t{1}\t{1}\tNOUN\tNN\t_\t2\tobj\t_\t_\n\n"
    return write("odd.conllu", "".join(map(rows.format, ODD, ODD[::-1], strict=True)))


@pytest.mark.parametrize("name", ["v.txt", "v.vec.gz", "v.bin", "v.bin.gz"])
def test_vectors(tmp_path, name):
    words = [*ODD, "new york", "new_york", "new\tyork"]
    array = np.random.default_rng(0).normal(size=(len(words), 3)).astype(np.float32)
    WordVectors(pl.Series(words), np.ones(len(words), np.int64), array).save(tmp_path / name)
    with (gzip.open if name.endswith(".gz") else open)(tmp_path / name, "rb") as file:
        size, width = map(int, file.readline().split())
        found = {}
        for _ in range(size):
            word = b"".join(iter(lambda: file.read(1), b" ")).decode()
            found[word] = (
                np.frombuffer(file.read(4 * width + 1)[:-1], "<f4")
                if ".bin" in name
                else np.array(file.readline().split(), float)
            )
        assert not file.read()
    assert list(found) == [*ODD[:-1], "a_b", "new_york_", "new_york", "new_york__"]
    assert np.array(list(found.values())) == pytest.approx(array, abs=1e-6)


@pytest.mark.parametrize("ending", ["conllu", "iob", "mrg", "vrt"])
def test_chunks(cli, treebank, tmp_path, ending):
    assert cli("chunk", treebank, "--grammar", "NP: {<NN>}", "-o", f"out.{ending}").status == 0
    back = ls.read(tmp_path / f"out.{ending}")
    if ending == "mrg":  # whose brackets and spaces have their own spellings
        assert back.n_tokens == 3 * len(ODD)
        assert str(next(iter(ls.parsing.trees(back)))).count("NP") == 2
    else:
        assert words_of(back) == words_of(ls.read(treebank))
        assert back.layers["chunk"].values().to_list() == ["B-NP", "O", "B-NP"] * len(ODD)


def test_a_pipeline_and_its_annotation(cli, treebank, tmp_path):
    model = ls.annotation.train_pipeline(corpus := ls.read(treebank))
    model.save(tmp_path / "m")
    assert cli("annotate", treebank, "--model", "m", "-o", "out.conllu").status == 0
    back, wanted = ls.read(tmp_path / "out.conllu"), model.tag(corpus)
    for name in ("word", *model.layers):
        assert back.layers[name].values().to_list() == wanted.layers[name].values().to_list()


def test_a_transducer(treebank, tmp_path):
    ls.tagging.transducer(ls.tagging.train(ls.read(treebank), method="hmm"), tmp_path / "t")
    arcs, words, tags = (
        [line.split("\t") for line in (tmp_path / name).read_text("utf-8").split("\n")[:-1]]
        for name in ("t", "t.isyms", "t.osyms")
    )
    assert {unquote(word) for word, _ in words[1:]} == {*ODD, "saw"}
    for column, symbols in ((2, words), (3, tags)):
        assert {arc[column] for arc in arcs if len(arc) == 5} == {symbol for symbol, _ in symbols}


def test_grammars(cli, treebank, tmp_path):
    cli("chunk", treebank, "--grammar", "NP: {<NN>}", "-o", "trees.mrg")
    trees = ls.read(tmp_path / "trees.mrg")
    assert cli("train", "grammar", "trees.mrg", "trees.mrg", "-o", "g.pcfg").status == 0
    assert cli("grammar", "normal-form", "g.pcfg", "-o", "normal.pcfg").status == 0
    learned, normal = (ls.parsing.grammar(tmp_path / name) for name in ("g.pcfg", "normal.pcfg"))
    assert ls.evaluate(learned, trees).filter(metric="f1")["value"].item() == 1
    assert ls.parsing.grammar(str(learned)).rules == learned.rules
    for tree in ls.parsing.trees(trees):
        chances = [grammar.parse(tree.words()).log2_probability() for grammar in (learned, normal)]
        assert chances[0] == pytest.approx(chances[1], abs=1e-5)


def test_drawings(cli, treebank, tmp_path):
    for number in range(1, len(ODD) // 2 + 2):
        assert cli("draw", treebank, "--sentence", number, "--plot", "tree.svg").status == 0
        texts = {*etree.parse(tmp_path / "tree.svg").getroot().itertext()}
        assert {ODD[number - 1], ODD[-number], "nsubj"} <= texts


@pytest.fixture
def pairs():
    sources = [f"{text} {ODD[k % 20]}" for k, text in enumerate(made_up_texts(0, 80, 2))]
    return pl.DataFrame({"source": sources, "target": [text.upper() for text in sources]})


def test_a_phrase_table(pairs, tmp_path):
    table = ls.translation.phrase_table(pairs, links=["0-0 1-1 2-2"] * 80)
    write_moses(table, tmp_path / "phrases.gz")
    lines = gzip.decompress((tmp_path / "phrases.gz").read_bytes()).decode().split("\n")[:-1]
    rows = [line.split(" ||| ") for line in lines]
    back = {
        (html.unescape(row[0]), html.unescape(row[1])): [*map(float, row[2].split())]
        for row in rows
    }
    scores = table.select("p_source", "lexical_source", "p_target", "lexical_target").rows()
    assert [back[pair] for pair in table.select("source", "target").rows()] == [
        pytest.approx(row, rel=1e-5) for row in scores
    ]
    assert len(back) == table.height


def test_links_and_a_stored_aligner(cli, pairs, write, tmp_path):
    files = [write(name, "\n".join(pairs[name]) + "\n") for name in pairs.columns]
    assert cli("align", "words", *files, "-o", "links.txt", "--save", "m").status == 0
    assert cli("align", "words", *files, "-o", "again.txt", "--model", "m").status == 0
    wanted = {
        (k + 1, a, b)
        for k, line in enumerate((tmp_path / "links.txt").read_text().splitlines())
        for a, b in (map(int, link.split("-")) for link in line.split())
    }
    assert len(wanted) > 200
    assert (tmp_path / "again.txt").read_text().count("-") == pytest.approx(len(wanted), rel=0.05)
    assert {
        row["metric"]: row["value"]
        for row in cli("align", "score", "links.txt", "links.txt", "--format", "json").rows
    }["aer"] == 0


def test_a_translator_and_its_lines(cli, pairs, write, tmp_path):
    model = ls.translation.train_translator(pairs, tmp_path / "m")
    lines = [*pairs["source"][:20], "", "unheard of"]
    assert (
        cli("translate", "m", write("in.txt", "\n".join(lines) + "\n"), "-o", "out.txt").status == 0
    )
    assert (tmp_path / "out.txt").read_text("utf-8").split("\n")[:-1] == ls.translate(model, lines)[
        "translation"
    ].to_list()


def test_models_of_documents(tmp_path):
    texts = [f"{text} bank {ODD[k % 4]}." for k, text in enumerate(made_up_texts(0, 60, 30))]
    corpus = ls.from_texts(pl.DataFrame({"text": texts, "sense": [ODD[k % 4] for k in range(60)]}))
    uses = {
        ls.documents.train_classifier(corpus, "sense"): lambda model: ls.classify(
            corpus, model=model
        ),
        ls.documents.train_topics(corpus, topics=3, sweeps=20): lambda model: ls.topics(
            corpus, model=model, show="documents"
        ),
        ls.meaning.train_senses(corpus, "bank"): lambda model: ls.senses(corpus, model=model),
        ls.passages.train_questions(corpus, label="sense"): lambda model: ls.passages.questions(
            corpus, model=model, label="sense"
        ),
    }
    for number, (model, use) in enumerate(uses.items()):
        model.save(tmp_path / str(number))
        assert use(tmp_path / str(number)).equals(use(model))


def test_a_summarizer(tmp_path):
    documents = [
        [f"{text.capitalize()}." for text in made_up_texts(seed, 8, 9)] for seed in range(12)
    ]
    corpus = ls.from_texts(
        pl.DataFrame({"text": map(" ".join, documents), "gist": [own[0] for own in documents]})
    )
    model = ls.passages.train_summarizer(corpus, "gist")
    model.save(tmp_path / "m")
    assert ls.passages.load_summarizer(tmp_path / "m").weights().equals(model.weights())
