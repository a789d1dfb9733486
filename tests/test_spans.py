"""Chunks, entities and relations: against NLTK, seqeval and the shared tasks' data."""

import gzip
import random
from itertools import pairwise

import nltk
import pytest
from test_tagging import corpus_of, tagged

import lexiscope as ls

NEWS = "Acme B-ORG\nLtd I-ORG\nin O\nParis B-LOC\nhired O\nAda B-PER\n\nOslo B-LOC\nin O\nMay O\n\n"
GRAMMARS = [
    "NP: {<DT>?<JJ>*<NN.*>+}",
    "NP:\n {<.*>+}  # all\n }<VB|IN>+{",
    "NP: {<DT><NN>}\n {<NN.*>{2,}}\nPP: {<IN><NP>}\nVP: {<VB><NP|PP>*}",
    "X: <DT>{<JJ>+}<NN>\nY: {(<X>|<IN>)<NN>}",
]


def by_sentence(corpus, layer):
    values = corpus.layers[layer].values().to_list()
    return [values[start:stop] for start, stop in pairwise(corpus.sentence_offsets)]


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_rules_against_nltk(grammar, tmp_path):
    rng = random.Random(0)
    names = ["DT", "JJ", "NN", "NN", "NNS", "VB", "IN"]
    sentences = [
        [("w", tag) for tag in rng.choices(names, k=rng.randint(1, 9))] for _ in range(300)
    ]
    chunked = ls.tagging.chunk(corpus_of(sentences), grammar)
    ls.convert(chunked, tmp_path / "trees", output_format="trees")
    ours = map(nltk.Tree.fromstring, (tmp_path / "trees").read_text("utf-8").splitlines())

    def plain(tree):
        if isinstance(tree, tuple):
            return nltk.Tree(tree[1], [tree[0]])
        return nltk.Tree(tree.label(), list(map(plain, tree)))

    theirs = list(map(nltk.RegexpParser(grammar).parse, sentences))
    assert list(ours) == list(map(plain, theirs))
    outer = [part.label() for tree in theirs for part in tree if isinstance(part, nltk.Tree)]
    assert ls.tagging.spans(chunked)["label"].to_list() == outer


def test_tags_that_look_like_syntax():
    corpus = tagged("a/: b/PRP$ c/( d/# e/PRP f/NN g/NN h/VB i/NN")
    chunked = ls.tagging.chunk(corpus, "A: {<:><PRP$><(><#>}\nB: {<NN>{2,}}")
    assert ls.tagging.spans(chunked)["match"].to_list()[1:] == ["f g"]
    assert by_sentence(chunked, "chunk")[0][:5] == ["B-A", "I-A", "I-A", "I-A", "O"]


@pytest.mark.parametrize("rule", ["{<NN>", "{NN}", "{(<NN>}", "<NN>}{<NN>"])
def test_a_bad_rule_names_its_line(rule):
    with pytest.raises(ls.ParameterError, match="line 2"):
        ls.tagging.chunk(tagged("a/NN"), f"NP: {{<NN>}}\n{rule}")


def test_chunker_on_conll_2000(data, write):
    sentences = gzip.decompress((data / "conll2000" / "train.txt.gz").read_bytes()).split(b"\n\n")
    train, dev = (
        ls.read(
            write(
                f"{held}.iob",
                b"\n\n".join(s for k, s in enumerate(sentences) if (k % 10 == 9) == held),
            )
        )
        for held in (False, True)
    )
    model = ls.tagging.train_chunker(train)
    assert model.evaluate(dev).filter(metric="f1")["value"].item() >= 0.94
    with pytest.raises(ls.InputError, match="needs xpos tags"):
        model.tag(ls.from_texts(["No tags."]))


def test_spanish_entities_and_their_scores_against_seqeval(data):
    seqeval = pytest.importorskip("seqeval.metrics")
    train, dev = (ls.read(data / "ner" / "conll2002" / f"esp.{p}.gz") for p in ("train", "testa"))
    model = ls.tagging.train_entities(train)
    ours = dict(model.evaluate(dev).select("metric", "value").rows())
    theirs = seqeval.classification_report(
        by_sentence(dev, "entity"), by_sentence(model.tag(dev), "entity"), output_dict=True
    )
    for name, key in (("precision", "precision"), ("recall", "recall"), ("f1", "f1-score")):
        assert ours[name] == pytest.approx(theirs["micro avg"][key])
    assert ours["f1_LOC"] == pytest.approx(theirs["LOC"]["f1-score"]) and ours["f1"] >= 0.77


def test_from_raw_text_to_relations(cli, write, tmp_path):
    write("train.iob", NEWS * 9)
    write("new.txt", "Acme Ltd in Paris hired Ada\n\nOslo in May")
    assert cli("train", "entities", "train.iob", "-o", "m").status == 0
    assert cli("annotate", "new.txt", "--model", "m", "-o", "new.iob").status == 0
    rows = cli("spans", "new.iob", "--format", "json").rows
    assert [row["match"] for row in rows] == ["Acme Ltd", "Paris", "Ada", "Oslo"]
    options = ["--subject", "org", "--object", "LOC", "--model", "m", "--format", "json"]
    (row,) = cli("relations", "new.txt", r"\bin\b", *options).rows
    assert list(row.values())[1:] == [
        *("Acme Ltd", "in", "Paris", "ORG", "LOC"),
        "Acme Ltd in Paris hired Ada",
    ]
    corpus = ls.read(tmp_path / "new.iob")
    assert ls.tagging.relations(corpus, "")["relation"].to_list() == ["in", "hired"]
    assert ls.tagging.relations(corpus, "", window=0).is_empty()
    long = ls.from_texts(["Acme Ltd in Paris " * 2500 + "\n\n日本"], input_format="tokens")
    assert ls.tagging.spans(ls.annotate(long, tmp_path / "m")).height >= 5000


def test_chunk_command(cli, write, tmp_path):
    write("a.txt", "the/DT owl/NN left/VB")
    write("np.txt", "NP: {<DT><NN>}\r\n".encode("utf-16"))
    for grammar in ("np.txt", "NP: {<DT><NN>}"):
        assert (
            cli(
                "chunk", "a.txt", "--input-format", "tagged", "--grammar", grammar, "-o", "a.iob"
            ).status
            == 0
        )
        assert by_sentence(ls.read(tmp_path / "a.iob"), "chunk") == [["B-NP", "I-NP", "O"]]


def test_chunks_of_a_treebank_reach_its_file(write, tmp_path):
    lines = "1\towl\towl\tNOUN\tNN\t_\t0\troot\t_\t{}\n2\t.\t.\tPUNCT\t.\t_\t1\tpunct\t_\t{}\n\n"
    corpus = ls.read(write("a.conllu", lines.format("Chunk=O|SpaceAfter=No", "_")))
    ls.convert(ls.tagging.chunk(corpus, "NP: {<NN>}"), tmp_path / "b.conllu")
    written = (tmp_path / "b.conllu").read_text("utf-8")
    assert written == lines.format("Chunk=B-NP|SpaceAfter=No", "Chunk=O")
