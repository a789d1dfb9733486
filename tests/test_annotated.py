import gzip
import random
import zipfile

import conllu
import numpy as np
import polars as pl
import pytest
from nltk import Tree
from support import counts, sentences_of

import lexiscope as ls
from lexiscope.corpus.passages import passages
from lexiscope.text import spans


@pytest.mark.parametrize(
    ("path", "documents", "sentences", "tokens"),
    [
        ("brown.zip", 500, 57_340, 1_161_192),
        ("ptb_sample.zip", 199, 3_914, 94_084),
        ("ud/en_ewt-ud-train.conllu.gz", None, 12_544, 204_577),
        ("ud/en_ewt-ud-dev.conllu.gz", 318, 2_001, 25_147),
        ("ud/fr_sequoia-ud-train.conllu.gz", None, 2_231, 50_502),
        ("ud/fr_sequoia-ud-dev.conllu.gz", None, 412, 9_999),
        ("conll2000/train.txt.gz", 1, 8_936, 211_727),
        ("ner/conll2002/esp.train.gz", 1, 8_323, 264_715),
        ("ner/conll2002/esp.testa.gz", 1, 1_915, 52_923),
        ("ner/wnut17/wnut17train.conll.gz", 1, 3_394, 62_730),
        ("ner/wnut17/emerging.dev.conll.gz", 1, 1_009, 15_733),
        ("ner/ewt_nner/train.conll.gz", 1, 12_543, 204_609),
        ("ner/ewt_nner/dev.conll.gz", 1, 2_002, 25_150),
        ("ner/uner/en_ewt-ud-dev.iob2.gz", 318, 2_001, 25_149),
        ("srl/en_ewt-up-dev.conllu.gz", 318, 2_002, 25_148),
        ("vrt/empirist.vrt.gz", 37, 2_081, 22_858),
        ("vrt/tagesschau-mini.vrt.gz", 169, 5_253, 84_881),
        # 150,038 lines that do not start with <, and 388 tagged tokens that do, such as <formul>.
        ("vrt/susanne.vert.gz", 149, None, 150_038 + 388),
        ("tei/eltec_ENG18652_Carroll.level2.xml.gz", 1, None, 26_697 + 5_763),
        ("federalist/papers.jsonl.gz", 85, None, None),
        ("qa/xquad.en.json.gz", 240, None, None),
        ("speeches/inaugural.zip", 59, None, None),
        ("speeches/state_of_the_union.zip", 233, None, None),
        ("classification/movie_reviews.zip", 2_000, None, None),
    ],
)
def test_published_sizes(data, path, documents, sentences, tokens):
    corpus = ls.read(data / path)
    assert corpus.n_documents == (documents or corpus.n_documents)
    assert corpus.n_sentences == (sentences or corpus.n_sentences)
    assert corpus.n_tokens == (tokens or corpus.n_tokens)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("eltec_ENG18652_Carroll.level1.xml", 26_700),
        ("eltec_ENG18952_Wells.level1.xml", 32_600),
        ("brown_a01.xml", 1_985),
    ],
)
def test_published_sizes_of_tei(data, name, words):
    assert ls.info(ls.read(data / "tei" / name))["words"].item() == pytest.approx(words, rel=0.01)


@pytest.mark.parametrize(
    "path",
    [
        "ud/en_ewt-ud-train.conllu.gz",
        "ud/fr_sequoia-ud-train.conllu.gz",
        "srl/en_ewt-up-dev.conllu.gz",
    ],
)
def test_conllu_goes_through_a_store_byte_for_byte(data, tmp_path, path):
    ls.index(data / path, tmp_path / "stored")
    ls.convert(ls.read(tmp_path / "stored"), tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_bytes() == gzip.decompress((data / path).read_bytes())


def test_conllu_against_the_conllu_package(data):
    path = data / "ud/en_ewt-ud-dev.conllu.gz"
    corpus, theirs = ls.read(path), conllu.parse(gzip.decompress(path.read_bytes()).decode())
    words = [word for sentence in theirs for word in sentence if isinstance(word["id"], int)]
    expected = [(w["form"], w["lemma"], w["upos"], str(w["head"]), w["deprel"]) for w in words]
    assert ls.tokenize(corpus).select("token", "lemma", "upos", "head", "deprel").rows() == expected
    ours = passages(corpus, corpus.sentence_offsets[:-1], corpus.sentence_offsets[1:])
    assert ours.to_list() == [" ".join(sentence.metadata["text"].split()) for sentence in theirs]


def line(number, form, misc="_"):
    return f"{number}\t{form}\t" + "_\t" * 7 + f"{misc}\n"


ODD = "".join(
    [
        *(
            "# first = a = b\n",
            line("0.1", "x"),
            line(1, "10 000"),
            line("2-3", "don’t", "SpaceAfter=No"),
        ),
        *(line(2, "do"), line(3, "n’t"), line(4, '"'), line("4.1", "y"), "\n"),
        *("# newdoc\n# meta::year = 1900\n", line("1-2", "al"), line(1, "a"), line(2, "el")),
        *(line(3, "a\u00a0b\u2028e\u0301"), line(4, "#"), "\n"),
    ]
)


@pytest.mark.parametrize("saved", [ODD, ODD.replace("\n", "\r\n"), "\ufeff\n" + ODD[:-2]])
def test_odd_conllu(write, tmp_path, saved):
    corpus = ls.read(write("a.conllu", saved))
    assert sentences_of(corpus) == [
        [["10 000", "do", "n’t", '"']],
        [["a", "el", "a\u00a0b\u2028e\u0301", "#"]],
    ]
    assert corpus.text(0).strip() == '10 000 don’t"'
    assert corpus.documents["year"].to_list() == [None, 1900]
    ls.convert(corpus, tmp_path / "all.conllu")
    ls.convert(corpus.where(year=1900), tmp_path / "part.conllu")
    assert (tmp_path / "all.conllu").read_bytes() == ODD.encode()
    assert (tmp_path / "part.conllu").read_bytes() == ODD[ODD.index("# newdoc") :].encode()


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.conllu", line(1, "a") + "2 b _ _\n", "line 2: .*1 of the 10 fields"),
        ("a.conllu", line(1, "a") + line("x", "b"), "line 2: .*no word number"),
        ("a.conllu", line(1, "a") + "# c\n" + line(1, "b"), "line 3: word 2 should come"),
        ("a.iob", "a O\nb B-X\nc\n", "line 3: it has 1 columns, and 2"),
        ("a.iob", "a O\n" * 2000 + "b wrong\n", "line 2,001: 'wrong' is no IOB tag"),
        ("a.mrg", "(S (N a))\n(S (N b)\n", "line 2: this tree is never closed"),
        ("a.mrg", "(S (N a)))", "line 1: a bracket closes"),
        ("a.mrg", "(S\n (N a b))", "line 2: a word must stand alone"),
        ("a.vrt", "<s>\na\tN\n\tN\n", "line 3: this line has no word"),
    ],
    ids=range(9),
)
def test_malformed_files_name_their_line(write, name, contents, message):
    with pytest.raises(ls.InputError, match=f"{name}, {message}"):
        ls.read(write(name, contents))


SCHEMES = {
    "iob2": "B-X I-X B-X O B-Y B-X",
    "iob1": "I-X I-X B-X O I-Y I-X",
    "bioes": "B-X E-X S-X O S-Y S-X",
}


@pytest.mark.parametrize("source", SCHEMES)
@pytest.mark.parametrize("target", SCHEMES)
def test_iob_schemes(write, tmp_path, source, target):
    sentence = "".join(f"# # {tag}\n" for tag in SCHEMES[source].split())
    corpus = ls.read(
        write("a.iob", f"-DOCSTART- -X- O\n{sentence}\n{sentence}"), columns="word,pos,ner"
    )
    assert (corpus.n_documents, corpus.n_sentences) == (1, 2)
    ls.convert(corpus, tmp_path / "b.iob", scheme=target)
    assert (tmp_path / "b.iob").read_text().split()[2::3] == SCHEMES[target].split() * 2


@pytest.mark.parametrize("scheme", SCHEMES)
def test_spans_survive_any_scheme(scheme):
    rng, tags, starts = (
        np.random.default_rng(0),
        ["O", "B-A", "I-A", "B-B", "I-B"],
        np.arange(0, 900, 7),
    )
    first = spans.spans_of(rng.integers(5, size=900), tags, starts)
    again = spans.spans_of(*spans.tags_of(first, 900, scheme, starts), starts)
    assert all(np.array_equal(a, b) for a, b in zip(first, again, strict=True))


def without_empty_elements(tree):
    if isinstance(tree[0], str):
        return None if tree.label() == "-NONE-" else tree
    children = list(filter(None, map(without_empty_elements, tree)))
    return Tree(tree.label(), children) if children else None


def test_trees_against_nltk(data, tmp_path):
    with zipfile.ZipFile(data / "ptb_sample.zip") as archive:
        text = "".join(
            archive.read(name).decode()
            for name in sorted(archive.namelist())
            if name.endswith(".mrg")
        )
    (tmp_path / "all.mrg").write_text(text)
    ls.convert(ls.read(tmp_path / "all.mrg"), tmp_path / "out.mrg")
    text = text.replace("\\/", "/").replace("\\*", "*")
    expected = [without_empty_elements(tree[0]) for tree in Tree.fromstring(f"(ALL {text})")]
    ours = (tmp_path / "out.mrg").read_text().splitlines()
    assert list(map(Tree.fromstring, ours)) == expected


def test_vertical(write):
    text = """<doc id=007 year="1900" by='A &amp; B'>\n<p>\nThe\tthe\tDT\nowls\towl\tNNS\n<g/>\n.\t.\t.
&lt;\t&lt;\n<x>\t-\tSYM\n</p>\n</doc>\n<doc>\nGo\tgo\tVB\n</doc>"""
    corpus = ls.read(write("a.vert", text))
    assert sentences_of(corpus) == [[["The", "owls", "."], ["<", "<x>"]], [["Go"]]]
    assert corpus.documents.select("document", "year", "by").rows() == [
        ("007", 1900, "A & B"),
        ("a.vert#2", None, None),
    ]
    assert ls.tokenize(corpus).select("lemma", "xpos").rows()[1:4] == [
        ("owl", "NNS"),
        (".", "."),
        ("<", "_"),
    ]
    assert corpus.text(0).strip().startswith("The owls. <")


@pytest.mark.parametrize(
    "name", ["o.conllu", "o.vrt.gz", "o.iob", "o.tagged", "o.jsonl", "o.parquet"]
)
def test_conversions_keep_what_they_can(tmp_path, name):
    rng = random.Random(0)
    words = ["owl", "<b>", "&amp;", "a/b", "é", '"', "#", "=", "(", "_"]
    texts = [
        "\n".join(
            " ".join(f"{rng.choice(words)}/{rng.choice(['NN', 'VB', ':'])}" for _ in range(5))
            for _ in range(4)
        )
        for _ in range(3)
    ]
    corpus = ls.from_texts(
        pl.DataFrame({"text": texts, "year": [1, 2, None], "by": ['"A" & <B>'] * 3}),
        input_format="tagged",
    )
    ls.convert(corpus, tmp_path / name)
    is_table = name.endswith(("jsonl", "parquet"))
    again = ls.read(tmp_path / name, input_format="tokens" if is_table else None)
    if name == "o.tagged":
        assert sentences_of(again) == [[s for document in sentences_of(corpus) for s in document]]
    else:
        assert sentences_of(again) == sentences_of(corpus)
    assert is_table or again.layers["xpos"].values().equals(corpus.layers["xpos"].values())
    if name not in ("o.iob", "o.tagged"):
        assert again.documents.select("document", "year", "by").equals(corpus.documents)


def test_plain_text_as_conllu(tmp_path, cli, write):
    assert cli("convert", write("a.txt", "It’s here, Mr. Lee.\nGo!"), "-o", "a.conllu").status == 0
    first, second = conllu.parse((tmp_path / "a.conllu").read_text("utf-8"))
    assert first.metadata == {
        "newdoc id": "a.txt",
        "sent_id": "a.txt-1",
        "text": "It’s here, Mr. Lee.",
    }
    assert second[0]["misc"] == {"SpaceAfter": "No"}
    assert (
        cli("convert", "a.conllu", "-o", "-", "--output-format", "text").out
        == "It’s here, Mr. Lee.\nGo!\n"
    )
    assert "needs the layer xpos" in cli("convert", "a.txt", "-o", "a.mrg").err
    assert "no place for lemma" in cli("convert", "a.conllu", "-o", "a.tok").err


@pytest.mark.parametrize(
    ("source", "table"), [("brown.zip", "en-brown.map"), ("ptb_sample.zip", "en-ptb.map")]
)
def test_coarse_classes_against_the_published_maps(data, source, table):
    published = dict(
        row.split("\t")[:2] for row in (data / "tagsets" / table).read_text().splitlines()
    )
    corpus = ls.read(data / source)
    theirs = corpus.layers["xpos"].values().str.to_uppercase().replace_strict(published)
    assert (corpus.layer("coarse").values() == theirs).mean() > 0.995


def test_spacy_docs():
    spacy = pytest.importorskip("spacy")
    doc = spacy.tokens.Doc(
        spacy.blank("en").vocab,
        words=["Ann", "left", ".", "\n", "Go"],
        spaces=[True, False, False, False, False],
        lemmas=["Ann", "leave", ".", "\n", "go"],
        heads=[1, 1, 1, 2, 4],
        deps=["nsubj", "ROOT", "punct", "dep", "ROOT"],
        ents=["B-PER", "O", "O", "O", "O"],
    )
    corpus = ls.from_texts([doc])
    assert corpus.text().strip() == "Ann left.\nGo"
    assert ls.tokenize(corpus).select("lemma", "head", "entity").rows() == [
        ("Ann", "2", "B-PER"),
        ("leave", "0", "O"),
        (".", "2", "O"),
        ("go", "0", "O"),
    ]
    assert counts(ls.frequencies(ls.from_texts(spacy.blank("en")("Don't. Go")))).keys() == {
        "do",
        "n't",
        "go",
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.iob", "Ann\tNNP\tB-PER\nleft\tVBD\tO\n"),
        ("a.vrt", "<s>\nmills\tNNS\tmill\nstand\tVBP\tstand\n</s>\n"),
        ("a.conllu", "1\tGo" + "\t_" * 7 + "\tSpaceAfter=No\n2\t!" + "\t_" * 8 + "\n"),
    ],
)
def test_spaces_at_the_ends_of_lines(write, name, text):
    clean, padded = (ls.read(write(name, text.replace("\n", end))) for end in ("\n", "  \r\n"))
    assert ls.tokenize(padded).equals(ls.tokenize(clean)) and padded.text() == clean.text()
    assert list(padded.layers) == list(clean.layers)
