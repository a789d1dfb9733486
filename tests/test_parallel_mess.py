"""Parallel text as translators have it: elision, scripts without spaces, memories and sheets."""

import pytest
from parallel_support import as_lines, pairs_of

import lexiscope as ls

T = ls.translation


@pytest.fixture(scope="module")
def french():
    def elided(text):
        return text.replace("miu", "l’eau").replace("pero", "eau").replace(" .", ".")

    pairs = [(s.replace(" .", "."), elided(t)) for s, t in pairs_of(0)]
    return pairs, T.parallel_corpus(pairs)


def test_a_search_finds_a_word_after_an_elided_one(french):
    pairs, corpus = french
    text = " ".join(target for _, target in pairs)

    def hits(query, **options):
        return T.concordance(corpus, query, reverse=True, **options)

    assert hits("eau").height == hits("*eau").height == text.count("eau")
    assert hits("l'eau").height == hits("l'*").height == text.count("l’eau")
    assert set(hits("l'eau")["match"]) == {"l’eau"}
    assert hits("l'eau|kasa").height == text.count("l’eau") + text.count("kasa")
    assert hits("(l'eau|kasa) vek").height == text.count("l’eau vek") + text.count("kasa vek")
    assert hits('"l\'eau"', cql=True).height == text.count("l’eau")
    swapped = T.dictionary([pair[::-1] for pair in pairs], query="eau")
    assert swapped["count"].sum() == text.count("eau")
    for reverse in (False, True):
        for term, translation, count, *_ in T.dictionary(corpus, reverse=reverse).rows():
            assert "' e" not in translation
            if "'" in term + translation:
                lines = T.concordance(corpus, term, translation=translation, reverse=reverse)
                assert lines.height == count


def test_text_without_spaces():
    pairs = [("everyone has the right to education", "人人都有受教育的权利")] * 3
    assert "教育" in T.align_words(pairs)[0, "target"].split()
    assert not T.phrase_table(pairs, max_phrase=12)["target"].str.contains(r"\S{7}").any()
    line = T.concordance(pairs, "everyone has the right to education").row(0, named=True)
    assert line["translation"] == line["other_match"]
    model = T.train_translator(pairs)
    assert "New York" in ls.translate(model, "New York", distortion_limit=0)[0, "translation"]


def test_brackets_that_training_never_met(french):
    model = T.train_translator(french[0])
    assert ls.translate(model, "(Zembla)!", distortion_limit=0)[0, "translation"] == "(Zembla)!"


def test_a_bad_reference_loses_no_translation(cli, write, tmp_path):
    T.train_translator(write("p.txt", as_lines(pairs_of(0))), tmp_path / "m")
    write("in", "house\n"), write("ref", "a\nb\n")
    assert cli("translate", "m", "in", "--reference", "ref", "-o", "out").status == 1
    assert (tmp_path / "out").read_text() == "kasa\n"


def memory(*units):
    def unit(variants):
        return "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in variants)

    body = "".join(f"<tu>{unit(variants)}</tu>" for variants in units)
    return f'<tmx><header srclang="en"/><body>{body}</body></tmx>'


def test_varieties_and_codes_in_a_memory(write, caplog):
    path = write(
        "m.tmx",
        memory(
            [("en", "a<ph>&lt;br/></ph>car<ph/>."), ("fr-FR", "voiture"), ("fr-CA", "char")],
            [("en", "two\n   ways"), ("fr-FR", "un"), ("fr-FR", "deux")],
        ),
    )
    assert T.read_pairs(path).rows() == [("a car.", "voiture"), ("two ways", "un")]
    assert "and not fr-ca" in caplog.text
    assert "Left out 1 variant" in caplog.text
    assert T.read_pairs(path, languages="en,fr-CA")["target"].to_list() == ["char"]
    assert "Left out 1 unit without both en and fr-CA" in caplog.text


@pytest.mark.parametrize("name", ["p.tmx", "p.csv", "p.tsv", "p.xlsx"])
def test_dashes_and_blank_pairs(name, tmp_path):
    pairs = [("- Yes.", "- Oui."), ("", ""), ("a ||| b", "'c")]
    T.write_pairs(pairs, tmp_path / name)
    assert T.read_pairs(tmp_path / name).rows() == pairs


@pytest.mark.parametrize("heading", ["", "source,target\n", '"A\ntitle",\n\nen,fr\n'])
def test_links_are_row_for_row(heading, write):
    path = write("p.csv", heading + ',\n"a\nb",x y\n\n,\na,x\nb,y\n')
    assert T.align_words(path)["links"].to_list() == ["", "0-0 1-1", "", "", "0-0", "0-0"]


@pytest.mark.parametrize(
    ("contents", "languages"),
    [
        ("French,English\nx,a\n", "en,fr"),
        ("fr-FR,en-US\nx,a\n", "en,fr"),
        ("English,Japanese\na,x\n", ()),
        ("Anglais,Français\na,x\n", ()),
        ("7,x,a\n", "3,2"),
    ],
)
def test_columns(write, contents, languages):
    assert T.read_pairs(write("p.csv", contents), languages=languages).rows() == [("a", "x")]


def test_columns_keep_their_languages(write, tmp_path):
    path = write("p.csv", "English,French\na,x\n")
    T.write_pairs(path, tmp_path / "p.tmx")
    assert '<tuv xml:lang="fr"><seg>x' in (tmp_path / "p.tmx").read_text()
    with pytest.raises(ls.InputError, match="cannot tell"):
        T.read_pairs(path, languages="en,de")


@pytest.mark.parametrize("pairs", [[("a", ""), ("b", "y")], [("a ||| b", "x"), ("c", "y")]])
def test_tab_separated_round_trips(pairs, tmp_path):
    T.write_pairs(pairs, tmp_path / "p.tsv")
    assert T.read_pairs(tmp_path / "p.tsv").rows() == pairs


def test_lemmas_of_english_sources():
    sources = ["The dogs are in the house.", "This is a dog and it is old."]
    corpus = T.parallel_corpus([(source, "Un chien.") for source in sources])
    assert T.concordance(corpus, "{be}")["match"].to_list() == ["are", "is", "is"]
