"""Chunks, entities and relations: against NLTK, seqeval and the shared tasks' data."""

import gzip
import random
import re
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


def test_spans_iob_and_trees_convert_into_each_other(write, tmp_path):
    corpus = ls.read(write("a.iob", NEWS * 2))
    ls.convert(corpus, tmp_path / "a.mrg")
    first = "(S (ORG (_ Acme) (_ Ltd)) (_ in) (LOC (_ Paris)) (_ hired) (PER (_ Ada)))\n"
    assert (tmp_path / "a.mrg").read_text("utf-8").startswith(first)
    ls.convert(ls.read(tmp_path / "a.mrg"), tmp_path / "b.iob")
    table = ls.tagging.spans(corpus)
    assert (
        ls.tagging.spans(ls.read(tmp_path / "b.iob"))
        .drop("document")
        .equals(table.drop("document"))
    )
    again = ls.tagging.with_spans(corpus, table.reverse(), layer="chunk")
    assert by_sentence(again, "chunk") == by_sentence(corpus, "entity")
    for bad in (
        table.vstack(table.head(1)),
        table.with_columns(tokens=5),
        table.with_columns(document=1),
    ):
        with pytest.raises(ls.InputError, match="the span in row"):
            ls.tagging.with_spans(corpus, bad)


def test_innermost_phrases_against_nltk(data, tmp_path):
    corpus = ls.read(data / "ptb_sample.zip", include="wsj_00[01]*")
    ls.convert(corpus, tmp_path / "a.mrg")
    ls.convert(corpus, tmp_path / "a.iob")
    expected = [
        re.split("[-=|]", phrase.label())[0]
        for tree in map(nltk.Tree.fromstring, (tmp_path / "a.mrg").read_text("utf-8").splitlines())
        for phrase in tree.subtrees(lambda part: part.height() == 3)
        if phrase is not tree
    ]
    assert ls.tagging.spans(ls.read(tmp_path / "a.iob"))["label"].to_list() == expected


def test_relations_against_nltk(write):
    rng, lines, parts = random.Random(0), "", []
    for k in range(400):
        filler, label = (
            rng.choices(["in", "of", "making", "the"], k=rng.randint(0, 12)),
            rng.choice(["ORG", "LOC"]),
        )
        lines += "".join(f"{word} O\n" for word in filler) + f"N{k} B-{label}\n"
        parts += [*filler, nltk.Tree(label, [f"N{k}"])]
    pattern = r".*\bin\b(?!\b.+ing\b)"
    tree = nltk.Tree("S", [*parts, nltk.Tree("PER", ["last"])])  # NLTK never gives the last pair
    theirs = nltk.sem.extract_rels("ORG", "LOC", tree, "conll2002", re.compile(pattern))
    ours = ls.tagging.relations(
        ls.read(write("a.iob", lines)), pattern, subject="ORG", object="LOC"
    )
    assert ours["subject"].to_list() == [found["subjtext"] for found in theirs] != []


def test_english_names_dates_and_amounts():
    text = (
        "On Monday, 3 May 1851, Mrs. Ada Price paid $2 million, or 5 per cent, to the Acme Company "
        "in London. “It is ten miles,” said Tom at five o'clock. Price may leave."
    )
    corpus = ls.from_texts([text])
    assert ls.tagging.spans(corpus).select("label", "match").rows()[:8] == [
        *(("DATE", "Monday, 3 May 1851"), ("PER", "Mrs. Ada Price"), ("MONEY", "$2 million")),
        *(("PERCENT", "5 per cent"), ("ORG", "Acme Company"), ("LOC", "London")),
        *(("QUANTITY", "ten miles"), ("PER", "Tom")),
    ]
    found = ls.tagging.relations(corpus, "^in$", subject="ORG", object="LOC")
    assert found.select("subject", "object").rows() == [("Acme Company", "London")]
    assert ls.tagging.spans(ls.from_texts(["", "it was so"])).is_empty()


def labelled(corpus, layer="entity"):
    return ls.tagging.spans(corpus, layer=layer).select("label", "match").rows()


def test_spans_come_back_from_conllu(write, tmp_path):
    corpus = ls.read(
        write("a.iob", "Ada B-NP B-PER\nleft B-VP O\nNew B-NP B-LOC\nYork I-NP I-LOC\n")
    )
    ls.convert(corpus, path := tmp_path / "a.conllu")
    assert labelled(ls.read(path), "chunk") == [("NP", "Ada"), ("VP", "left"), ("NP", "New York")]
    corrected = write("b.conllu", path.read_text("utf-8").replace("NER=B-PER", "NER=b-org"))
    assert labelled(ls.read(corrected)) == [("ORG", "Ada"), ("LOC", "New York")]


def test_spans_in_conllu_keep_their_place(write, tmp_path):
    def text(*fields):
        return (
            "".join(f"{k}\tw" + "\t_" * 7 + f"\t{own}\n" for k, own in enumerate(fields, 1)) + "\n"
        )

    given = text("A=1|NER=S-PER|Chunk=NP", "_", "XNER=B-X", "NER=o|B=2")
    corpus = ls.read(write("a.conllu", given))
    assert labelled(corpus) == [("PER", "w")]
    ls.convert(corpus, tmp_path / "b.conllu")
    assert (tmp_path / "b.conllu").read_text("utf-8") == given
    moved = ls.tagging.with_spans(corpus, ls.tagging.spans(corpus).with_columns(position=3))
    ls.convert(moved, tmp_path / "c.conllu")
    assert (tmp_path / "c.conllu").read_text("utf-8") == text(
        "A=1|NER=O|Chunk=NP", "NER=O", "NER=O|XNER=B-X", "NER=B-PER|B=2"
    )
    assert "entity" not in ls.read(write("d.conllu", text("XNER=B-X"))).layers
    with pytest.raises(ls.InputError, match="'0', which is no IOB tag"):
        ls.convert(ls.read(write("e.conllu", text("NER=0"))), tmp_path / "e.iob")


@pytest.mark.parametrize(
    "tags", ["B-PER I-PER o O B-LOC", "b-per i-per o o b-loc", "PER PER O O LOC"]
)
def test_tags_as_people_write_them(write, tags):
    words = ["John", "Smith", "lives", "in", "Paris"]
    lines = "".join(f"{word} {tag}\n" for word, tag in zip(words, tags.split(), strict=True))
    assert labelled(ls.read(write("a.iob", lines))) == [("PER", "John Smith"), ("LOC", "Paris")]


@pytest.mark.parametrize("tag", ["0", "BLOC", "LOC"])
def test_a_mistyped_tag_is_named(write, tag):
    with pytest.raises(ls.InputError, match=f"line 3: '{tag}' is no IOB tag"):
        ls.read(write("a.iob", f"John B-PER\nlives O\nin {tag}\nParis B-LOC\n"))


def test_word_classes_with_a_tag_o_are_no_spans(write):
    assert list(ls.read(write("a.iob", "I O\nsaw VB\nthe DT\nowl NN\n")).layers) == ["word", "xpos"]


@pytest.mark.parametrize("grammar", ["NP: {<DET>?<ADJ>*<NOUN>+}", "NP: {<DT>?<JJ>*<NN.*>+}"])
def test_a_grammar_finds_its_layer(grammar):
    plain = ls.from_texts(["The old dog saw a cat."])
    penn = ls.from_texts(["The/DT old/JJ dog/NN saw/VBD a/DT cat/NN"], input_format="tagged")
    for corpus in (plain, penn):
        found = labelled(ls.tagging.chunk(corpus, grammar), "chunk")
        assert found == [("NP", "The old dog"), ("NP", "a cat")]


def test_annotating_a_string():
    with pytest.raises(ls.ParameterError, match="from_texts"):
        ls.annotate("The geese fly.")


@pytest.mark.parametrize("pattern", ["(((<DT>{999}){999}){999})", "(" * 40 + "<DT>" + ")+" * 40])
def test_nested_repeats_are_refused(pattern):
    with pytest.raises(ls.ParameterError, match="repeats too much"):
        ls.tagging.chunk(ls.from_texts(["a/DT"], input_format="tagged"), f"NP: {{{pattern}}}")


def test_options_of_a_chunker():
    corpus = ls.from_texts(["the/B-NP dog/I-NP ran/O"], input_format="tagged")
    for options in ({"epochs": 0}, {"seed": -1}):
        with pytest.raises(ls.ParameterError, match="at least"):
            ls.tagging.train_chunker(corpus, layer="xpos", **options)
    chunker = ls.tagging.train_chunker(corpus, layer="xpos")  # which must not see its own answers
    found = chunker.tag(ls.from_texts(["the dog ran"])).layers["xpos"].values()
    assert found.to_list() == ["B-NP", "I-NP", "O"]
