"""TEI and other XML: no text is dropped, doubled or glued."""

import random

import pytest
from markup_support import text_and_notes
from support import counts, needs_data, sentences_of

import lexiscope as ls


def tei(body, header="", beside=""):
    return f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader>{header}</teiHeader>{beside}<text><body>{body}</body></text></TEI>'


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('or-<lb break="no"/>chard', "orchard"),
        ('or<pc force="weak">-</pc><lb break="no"/>chard', "orchard"),
        ('or\n  <lb break="no"/>\n  chard', "orchard"),
        ("or-<lb/>\nchard or¬<lb/>chard", "orchard orchard"),
        ('or-<lb/>\n<fw type="catch">chard</fw><lb/>\n<pb/>\n<fw>12</fw><lb/>chard', "orchard"),
        ("<hi>or-</hi><lb/><hi>chard</hi>", "orchard"),
        ("or<pb/>chard, an orchard, oak<pb/>wall", "orchard, an orchard, oak wall"),
        ("oak<lb/>ash, oak -<lb/>ash", "oak ash, oak - ash"),
        ("half-<lb/>ripe, half-ripe, Anglo-<lb/>Irish, 1-<lb/>2", "half-ripe, half-ripe, Anglo-Irish, 1- 2"),
        ('or<g ref="char:EOLhyphen"/>chard half<g ref="char:EOLhyphen"/>ripe half-ripe', "orchard half-ripe half-ripe"),
        ('or<gap extent="1 letter"> <desc>•</desc> </gap>hard <gap unit="character"/>he oak<gap extent="1 word"/>ash', "orˍhard ˍhe oak ash"),
        ("Ein-<lb/>und Ausgang", "Ein- und Ausgang"),
        ("<app><rdg>red</rdg> <rdg>ripe</rdg></app> <app><rdg>pear</rdg><lem>plum</lem></app>s", "red plums"),
        ("<app><rdgGrp><rdg>red</rdg><rdg>ripe</rdg></rdgGrp><rdg>raw</rdg></app>", "red"),
        ("<choice><unclear>pear</unclear><unclear>peat</unclear></choice>", "pear"),
        ("pl<choice>\n <orig>v</orig>\n <reg>u</reg>\n</choice>m", "plum"),
        ("pl<subst>\n <del>a</del>\n <add>u</add>\n</subst>m <sic>teh</sic>", "plum teh"),
        ("<expan><abbr>D<am>.</am></abbr><ex>octo</ex>r</expan>", "Doctor"),
        ('oak<note>Sic.</note>ash<hi rend="sup">1</hi> M<hi rend="sup">r</hi>', "oak ash 1 Mr"),
        ('oak<ref target="#n">4</ref> on page <ref>4</ref>', "oak on page 4"),
        ("<forename>Ann</forename><surname>Lee</surname><space/>came", "Ann Lee came"),
        ("the word <w>oak</w> is o<hi>l</hi>d, and it is short", "the word oak is old, and it is short"),
        ('<div type="edition">vale</div><div type="translation">farewell</div>', "vale"),
        ('<div type="translation">farewell</div>', "farewell"),
        ('<seg xml:id="1">oak</seg> <seg xml:id="1">ash</seg>', "oak ash"),
    ],
)  # fmt: skip
def test_tei_text(write, body, text):
    assert text_and_notes(write("a.xml", tei(f"<p>{body}</p>")))[0] == text


@pytest.mark.parametrize(
    ("part", "note"),
    [
        ("<note>x</note>", "Left out notes"),
        ("<del>x</del>", "deleted text"),
        ("<fw>x</fw>", "running heads"),
        ("<app><lem/><rdg>x</rdg></app>", "variant readings"),
        ("<gap><desc>x</desc></gap>", "descriptions"),
        ('<include xmlns="http://www.w3.org/2001/XInclude" href="b.xml"/>', "xi:include"),
    ],
)
def test_what_tei_leaves_out_is_noted(write, part, note):
    text, notes = text_and_notes(write("a.xml", tei(f"<p>oak {part}</p>")))
    assert text == "oak"
    assert note in notes


@pytest.mark.parametrize("seed", range(5))
def test_words_survive_any_markup_inside_them(write, seed):
    rng = random.Random(seed)
    words = ["".join(rng.choices("bcfgklm", k=rng.randint(2, 9))) for _ in range(300)]
    inside = [
        '{}-<lb break="no"/>\n{}',
        '{}\n <pb break="no"/><fw>9</fw> <lb break="no"/>{}',
        "{}-<lb/>\n{}",
        "<hi>{}</hi>{}",
        "{}<choice> <sic>x</sic> <corr>{}</corr> </choice>",
        "{}<app>\n<rdg>{}</rdg>\n<rdg>x</rdg></app>",
    ]
    between = [" ", "<lb/>", "\n<pb/>\n", "</p><p>", "<note>x</note> "]
    body = "".join(
        rng.choice(inside).format(word[: (k := rng.randrange(1, len(word)))], word[k:]) + rng.choice(between)
        for word in words
    )  # fmt: skip
    assert ls.read(write("a.xml", tei(f"<p>{body}</p>"))).text().split() == words


def test_a_contraction_has_its_words_and_its_written_form(write):
    body = (
        '<s><w lemma="aller" pos="VERB">Va</w> <w>au<w norm="à" lemma="à" pos="ADP"/>'
        '<w norm="le" lemma="le" pos="DET"/></w> <w lemma="lit" pos="NOUN">lit</w></s>'
    )
    corpus = ls.read(write("a.xml", tei(body)))
    assert corpus.layers["lemma"].values().to_list() == ["aller", "à", "le", "lit"]
    assert corpus.text().strip() == "Va au lit"


def test_msd_gives_tags_and_features(write):
    body = '<s><w msd="UPosTag=DET" pos="da">La</w> <w msd="UPosTag=NOUN|Gender=Fem" pos="nc">casa</w></s>'
    corpus = ls.read(write("a.xml", tei(body)))
    assert counts(ls.frequencies(corpus, layer="upos")) == {"DET": 1, "NOUN": 1}
    assert corpus.layers["xpos"].values().to_list() == ["da", "nc"]
    assert corpus.layers["feats"].values().to_list() == ["_", "Gender=Fem"]


def test_tokens_that_markup_breaks(write):
    body = (
        '<head>O<hi>l</hi>d trees</head><s><w lemma="a">or-<lb/>\nchard</w> <w part="I">wal</w><lb/>'
        '<w part="F">nut</w> <choice><sic><w>pare</w></sic><corr><w>pear</w></corr></choice> '
        "<w>pl<del>a</del>um</w> <w><w>in</w> <w>front</w></w></s>"
    )
    assert sentences_of(ls.read(write("a.xml", tei(body)))) == [
        [["Old", "trees"], ["orchard", "walnut", "pear", "plum", "in", "front"]]
    ]


EDITION = "<sourceDesc><biblFull><date>2015</date></biblFull></sourceDesc>"


@pytest.mark.parametrize(
    ("header", "beside"),
    [
        (EDITION, '<standOff><event type="print" when="1790"/><event type="written" when="1771"/></standOff>'),
        ('<sourceDesc><date>1990</date><date type="premiere" when="1771"/></sourceDesc>', ""),
        (EDITION + '<correspAction type="sent"><date when="1771"/></correspAction>', ""),
        ('<sourceDesc><date>2013</date><listEvent><event type="print" when="1771"/></listEvent></sourceDesc>', ""),
        ("<sourceDesc><date>Anno Domini. 1771.</date></sourceDesc>", ""),
        (EDITION + "<origDate>1771</origDate>", ""),
        ("<sourceDesc><date/><date>[1771.]</date></sourceDesc>", ""),
    ],
)  # fmt: skip
def test_the_date_is_the_works(write, header, beside):
    assert ls.read(write("a.xml", tei("oak", header, beside))).documents["date"].item() == 1771


@needs_data
def test_the_date_of_macbeth(data):
    assert ls.read(data / "tei/dracor_macbeth.xml").documents["date"].item() == 1606


def test_entities_that_a_dtd_would_define(write):
    doctype = '<!DOCTYPE TEI.2 SYSTEM "tei.dtd" [<!ENTITY % more SYSTEM "more.dtd"> %more; <!ENTITY para "oak">]>'
    path = write("a.xml", doctype + "<TEI.2><text>caf&eacute; &mdash; &para;</text></TEI.2>")
    assert ls.read(path).text() == "café — oak"


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        ("<r><a>oak</a><b>ash</b></r>", "oak ash"),
        ("<r>oak<br/>ash<x/>elm</r>", "oak ash elm"),
        ("<r><p><b>O</b><i>ak</i></p></r>", "Oak"),
        ("<r>the <x><y>wal</y></x>nut</r>", "the walnut"),
        ("<r>by <name><surname>Lee</surname><given>Ann</given></name>, too</r>", "by Lee Ann, too"),
        ("<para>The oak<footnote><para>Old.</para></footnote> fell.</para>", "The oak fell. Old."),
        ("<para>oak<indexterm><primary>oak</primary></indexterm> ash</para>", "oak ash"),
        ('<p>oak<xref ref-type="fn">a</xref> ash<xref><sup>3</sup></xref></p>', "oak ash 3"),
        ("<p>if <alternatives><tex-math>\\pi</tex-math><math><mi>π</mi></math></alternatives></p>", "if π"),
        ("<html><head><title/></head><body>oak<p hidden=''>yew</p></body></html>", "oak"),
        ('<w:wordDocument xmlns:w="x/wordml"><w:body><w:p><w:r><w:t>o</w:t></w:r><w:r><w:t>ak</w:t></w:r></w:p></w:body></w:wordDocument>', "oak"),
    ],
)  # fmt: skip
def test_other_xml(write, xml, text):
    assert text_and_notes(write("a.xml", xml))[0] == text


def test_a_note_parts_rare_words_in_a_long_text_and_a_page_does_not(write):
    filler = " ".join(f"w{k}" for k in range(2000))
    body = f"<p>{filler} the<note>x</note>quince per<fw>9</fw>simmon</p>"
    assert ls.read(write("a.xml", tei(body))).text().endswith("the quince persimmon")


def test_an_author_has_one_name(write):
    names = "<persName>Анна Ли</persName><persName xml:lang='en'>Anna Li</persName>"
    path = write("a.xml", tei("oak", f"<titleStmt><author>{names}</author></titleStmt>"))
    assert ls.read(path).documents["author"].item() == "Анна Ли"


def test_a_journal_article_has_fields_and_no_metadata_in_its_text(write):
    article = """<article article-type="letter"><front>
    <journal-meta><journal-title>Trees</journal-title><issn>1234</issn></journal-meta>
    <article-meta><title-group><article-title>On <italic>oaks</italic></article-title></title-group>
    <contrib-group><contrib><name><surname>Lee</surname><given-names>Ann</given-names></name>
    </contrib></contrib-group><pub-date><year>2004</year></pub-date>
    <abstract><object-id>10.1/x</object-id><p>They grow.</p></abstract></article-meta></front>
    <body><p>Slowly.</p></body></article>"""
    corpus = ls.read(write("a.xml", article))
    assert corpus.text() == "On oaks\n\nThey grow.\n\nSlowly."
    fields = corpus.documents.select("title", "author", "date", "journal").row(0)
    assert fields == ("On oaks", "Ann Lee", 2004, "Trees")
    assert "front matter" in corpus.notes[0]


def test_words_that_notes_cite_do_not_make_a_text_tokenized(write):
    body = '<p>Oaks, ashes; elms<note><w type="lemma">elms</w></note> (and so on).</p>'
    corpus = ls.read(write("a.xml", tei(body)))
    assert corpus.text() == "Oaks, ashes; elms (and so on)."
    assert "xpos" not in corpus.layers
