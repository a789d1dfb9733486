"""A tag, label or value that the data has in another case, or not at all."""

import polars as pl
import pytest

import lexiscope as ls

BROWN = "The/at dog/nn was/bedz running/vbg ./.\nA/at cat/nn is/bez eating/vbg fish/nns ./.\n"
PENN = "The/DT dog/NN was/VBD running/VBG ./.\nA/DT cat/NN is/VBZ eating/VBG fish/NNS ./.\n"
UNIVERSAL = "The/DET dog/NOUN was/AUX running/VERB ./PUNCT\n"
TREE = "1\tDogs\tdog\tNOUN\tNNS\tNumber=Plur\t2\tnsubj\t_\t_\n2\tbark\tbark\tVERB\tVBP\t_\t0\troot\t_\t_\n3\tloudly\tloudly\tADV\tRB\t_\t2\tadvmod\t_\t_\n\n"


def tagged(text):
    return ls.from_texts([text], input_format="tagged")


def found(corpus, query, **options):
    return ls.concordance(corpus, query, **options)["match"].to_list()


def accuracy(table):
    return table.filter(metric="accuracy")["value"].item()


def test_a_rule_takes_the_case_of_the_corpus():
    plain = ls.tagging.train(tagged(BROWN), method="default")
    ruled = ls.tagging.train(tagged(BROWN), method="regex", rules={".*ing": "VBG"})
    assert "VBG" not in ruled.tags
    assert accuracy(ruled.evaluate(tagged(BROWN))) - accuracy(
        plain.evaluate(tagged(BROWN))
    ) == pytest.approx(2 / 11)


def test_a_rule_may_have_spaces_around_its_sign(cli, write, tmp_path):
    texts, model = write("b.pos", BROWN), tmp_path / "m"
    rule = ["--method", "regex", "--rules", ".*ing = VBG", "--input-format", "tagged"]
    assert cli("train", "tagger", texts, *rule, "-o", model).status == 0
    tags = ls.tagging.load(model).tag(ls.from_texts(["singing"])).layer("xpos")
    assert tags.vocabulary[int(tags.ids[0])] == "vbg"


@pytest.mark.parametrize(
    ("text", "tag", "message"),
    [
        (BROWN, "VERB", "none has that tag; there are vbg"),
        (BROWN + "go/VBG", "Vbg", "may be vbg or VBG"),
    ],
)
def test_a_rule_that_could_only_harm_is_refused(text, tag, message):
    with pytest.raises(ls.ParameterError, match=message):
        ls.tagging.train(tagged(text), method="regex", rules={".*ing": tag})


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ('[tag="VBG"]', "running eating"),
        ('[tag=="VBG"]', "running eating"),
        ('[tag="NN.*"]', "dog cat fish"),
        ('[tag="NNS|vbg"]', "running eating fish"),
        (r'[tag="NNS|\."]', ". fish ."),
        ('[tag="NN"] [tag!="BEZ"]', "dog was"),
        ('[tag="N.*" & tag="[^V]N."]', "fish"),
        ('[tag="(?!NNS)[N].*"]', "dog cat"),
        ('[tag="[^A-Z]"]', ". ."),
        ('[pos="NOUN"]', "dog cat fish"),
        ('[coarse="noun"]', "dog cat fish"),
        ('[coarse="NUM"]', ""),
    ],
)
def test_cql_on_tags(query, wanted):
    assert " ".join(found(tagged(BROWN), query, cql=True)) == wanted


def test_a_tag_of_another_tagset_is_named(caplog):
    with pytest.raises(ls.ParameterError, match='no token has xpos="VVG"; there are VBD, VBG'):
        found(tagged(PENN), '[tag="VVG"]', cql=True)
    assert found(tagged(PENN), '[tag="VVG" | tag="NNS"]', cql=True) == ["fish"]
    assert 'No token has xpos="VVG"' in caplog.text
    assert found(tagged(PENN), '[tag="MD|JJ.*"]', cql=True) == []
    assert 'No token has xpos="MD|JJ.*"' in caplog.text


def test_tags_that_differ_only_in_case_stay_apart():
    assert found(tagged("a/Vb b/VB c/vb"), '[tag="VB"]', cql=True) == ["b"]


def test_relations_features_and_fields(write, caplog):
    corpus = ls.read(write("a.conllu", TREE))
    for query in (
        '[deprel="NSUBJ"]',
        '[feats contains "number=plur"]',
        '[upos="noun"]',
        '[tag="NOUN"]',
    ):
        assert found(corpus, query, cql=True) == ["Dogs"]
    assert found(corpus, '[upos="INTJ"]', cql=True) == []
    assert not caplog.text
    assert found(corpus, '[deprel="dobj"]', cql=True) == []
    assert "there are nsubj, root, advmod" in caplog.text
    texts = ls.from_texts(
        pl.DataFrame({"text": ["war a", "war b"], "genre": ["news", "[cafe\u0301] talk"]})
    )
    assert found(texts, '"war" [] within <doc genre="News"/>', cql=True) == ["war a"]
    assert found(texts, '[doc.genre="sport"]', cql=True) == []
    assert 'No document has genre="sport"' in caplog.text
    assert texts.where("genre=*[Café]*").texts().to_list() == ["war b"]


def test_a_plain_query_on_tags(caplog):
    assert found(tagged(BROWN), "AT NN*", layer="xpos") == ["The dog", "A cat"]
    assert found(tagged(BROWN), "DT", layer="xpos") == []
    assert 'No token has xpos="DT"' in caplog.text


def test_gold_tags_in_another_case_or_layer(write):
    model = ls.tagging.train(tagged(BROWN), method="lookup")
    upper = tagged(
        " ".join(f"{w}/{t.upper()}" for w, t in (pair.split("/") for pair in BROWN.split()))
    )
    assert accuracy(ls.evaluate(model, upper)) == accuracy(model.evaluate(upper)) == 1
    assert (
        ls.evaluate(model, upper, against=ls.tagging.train(upper, method="lookup"))["value"][-2]
        == 0
    )
    universal = ls.tagging.train(ls.read(write("a.conllu", TREE)), method="lookup")
    assert accuracy(ls.evaluate(universal, tagged("Dogs/NOUN bark/VERB"))) == 1


@pytest.mark.parametrize("gold", [PENN, UNIVERSAL])
def test_gold_in_another_tagset_is_refused(gold):
    model = ls.tagging.train(tagged(BROWN), method="lookup")
    with pytest.raises(ls.InputError, match="another tagset"):
        ls.evaluate(model, tagged(gold))


def test_a_pipeline_is_scored_on_what_it_shares(write, caplog):
    model = ls.annotation.train_parser(ls.read(write("a.conllu", TREE * 3)))
    gold = (
        TREE.replace("nsubj", "NSUBJ")
        .replace("root", "ROOT")
        .replace("NNS", "Ncmp")
        .replace("VBP", "Vmip")
    )
    table = dict(
        ls.evaluate(model, ls.read(write("b.conllu", gold))).select("metric", "value").rows()
    )
    assert (table["las"], "xpos" in table) == (1, False)
    assert "Not scored, as the corpus's xpos is in another tagset" in caplog.text


def test_span_labels_and_a_chunker_s_tags(write):
    lines = "The DT B-NP\ndog NN I-NP\nran VBD O\nhome NN B-NP\n\n"
    model = ls.tagging.train_chunker(ls.read(write("a.iob", lines * 3)))
    lower = ls.read(write("b.iob", "A dt B-np\ncat nn I-np\nsat vbd O\nhere nn B-np\n\n"))
    assert ls.evaluate(model, lower).filter(metric="f1")["value"].item() == 1
    with pytest.raises(ls.InputError, match="another tagset than the chunker's"):
        model.tag(tagged(UNIVERSAL))
    with pytest.raises(ls.InputError, match="it has B-VP, I-VP"):
        ls.evaluate(model, ls.read(write("c.iob", lines.replace("NP", "VP"))))


def test_grammars():
    with pytest.raises(ls.ParameterError, match="no tag of the grammar is in the layer xpos"):
        ls.tagging.chunk(tagged(BROWN), "NP: {<ART><NE>}")
    with pytest.raises(ls.InputError, match="write NP for that symbol"):
        ls.parsing.parse("S -> Np 'ran'\nNP -> 'dogs'", ["dogs ran"])
