import textwrap
import unicodedata

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import counts, sentences_of, tokens, treebank_paragraphs

import lexiscope as ls
from lexiscope.text import normalizing


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("don't  well-known rock’n’roll", "don't well-known rock’n’roll"),
        ("_very_ well--he said—no", "_ very _ well -- he said — no"),
        ("''Hi'' she \"said\"", "'' Hi '' she \" said \""),
        (
            "$1,234.50, 3.14 at 12:30 on 9/30/01 (.5%)",
            "$ 1,234.50 , 3.14 at 12:30 on 9/30/01 ( . 5 % )",
        ),
        ("a .5 share, the 2nd and/or 1990s", "a .5 share , the 2nd and / or 1990s"),
        (
            "Mr. J. R. Smith, Ph.D., e.g. U.S.-led etc.",
            "Mr. J. R. Smith , Ph.D. , e.g. U.S.-led etc.",
        ),
        ("See No. 5. He said no. So did I.", "See No. 5 . He said no . So did I ."),
        ("The B.Sc.'s value rose.", "The B.Sc.'s value rose ."),
        ("(see https://a.org/x_(y)?q=1&r=2).", "( see https://a.org/x_(y)?q=1&r=2 ) ."),
        ("www.a.org/b, Ann.Lee@mail.a.org.", "www.a.org/b , Ann.Lee@mail.a.org ."),
        ("@ann #tag AT&T snake_case", "@ann #tag AT&T snake_case"),
        ("\x1b[1;31mred\x1b[0m \x1b[x", "red [ x"),
        ("the end.Next one", "the end . Next one"),
        ("wait... what?! ok :-) (so)", "wait ... what ?! ok :-) ( so )"),
        ("hi👍🏽👨‍👩‍👧🇫🇷🇩🇪❤️", "hi 👍🏽 👨‍👩‍👧 🇫🇷 🇩🇪 ❤️"),
        ("सभी मनुष्यों को।", "सभी मनुष्यों को ।"),
        ("مَرْحَبًا، می‌خواهم", "مَرْحَبًا ، می‌خواهم"),
        ('צה"ל col·lecció', 'צה"ל col·lecció'),
        ("我们是学生。", "我们 是 学生 。"),
        ("ภาษาไทยง่าย", "ภาษา ไทย ง่าย"),
        ("東京でPythonを学ぶ", "東京 で Python を 学ぶ"),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected.split(" ")


@pytest.mark.parametrize(
    "marked",
    [
        "The B.Sc.'s value rose.",
        "It rained. |We left! |Did you? |Yes.",
        "Mr. Darcy met Dr. J. Watson at 5 p.m. on St. James St. |They talked.",
        "He moved to the U.S. |The U.S. Senate met.",
        "“Stop!” she cried. |“Why?” Tom asked. |“Because.” |He left.",
        '"Go home." |"No." |She stayed. |(It was late.) |Then she went.',
        "Oh! my dear, it was so.--|He knew it.",
        "Well... maybe not... |Never mind.",
        "CHAPTER I\n\n|A Start\n|It was a long and very slow day in the house that stood by the\n"
        "Thames, and nobody came to see poor old Captain Wentworth or\nAnne.",
        "1. First item\n|2. Second item",
        "Er kam am 3. Oktober. |„Gut.“ |Sie ging.",
        "« Bonjour ! » |Il est parti.",
        "你好。|“再见。”|他走了。",
        "यह घर है। |वह पेड़ है।",
        "i like it. |so do you",
        "one\r\n\r\n|two\r\r|three",
    ],
)
def test_sentences(marked):
    table = ls.tokenize(ls.from_texts([marked.replace("|", "")]))
    starts = table.group_by("sentence", maintain_order=True).first()["start"].to_list()
    parts = marked.split("|")
    assert starts == [len("".join(parts[:k])) for k in range(len(parts))]


def test_unicode_variants_are_one_type():
    text = "café cafe\u0301 \ufeffcafé CAFÉ don't don’t co\u00adop coop ﬁn fin \ufeff"
    found = counts(ls.frequencies(ls.from_texts([text])))
    assert found == {"café": 4, "don't": 2, "coop": 2, "fin": 2}


def test_classroom_sentence():
    text = "They picnicked by the pool, then lay back on the grass and looked at the stars."
    assert ls.info(ls.from_texts([text])).select("words", "types").row(0) == (16, 14)


@pytest.mark.parametrize("unit", ["7.", "a.", "http://", "a@b.", ". ", "\u200d", ":)", "“"])
def test_long_repetitions_finish(unit):
    text = "x" + unit * 50_000
    assert ls.from_texts([text]).text() == text.rstrip(" \u200d")


ALPHABET = "aAbI1 .,:;!?'’\"“”-_@#&/()\n\r\t\u00a0\u200d\ufeffé\u0301字。ก👍🇫…"


@given(st.lists(st.text(ALPHABET, max_size=40) | st.text(max_size=20), max_size=4))
def test_tokens_are_slices_and_documents_are_independent(texts):
    texts = [unicodedata.normalize("NFC", text) for text in texts]
    corpus = ls.from_texts(texts)
    table = ls.tokenize(corpus)
    for number, text in enumerate(texts):
        left_over = list(text)
        own = table.filter(pl.col("document") == str(number + 1))
        for token, start, end in own.select("token", "start", "end").rows():
            assert token and text[start:end] == token
            left_over[start:end] = " " * len(token)
        assert all(unicodedata.category(x)[0] in "ZC" or x == "\u1361" for x in left_over)
        assert text.startswith(corpus.text(number))
    assert sentences_of(corpus) == [sentences_of(ls.from_texts([text]))[0] for text in texts]


@pytest.mark.parametrize("name", ["hin", "arb", "tha", "cmn_hans", "jpn"])
def test_words_of_other_scripts_are_short_and_keep_their_marks(data, name):
    terms = ls.frequencies(ls.read(data / "udhr" / f"{name}.txt"), punctuation=True)["term"]
    assert not any(unicodedata.category(term[0]).startswith("M") for term in terms)
    assert terms.filter(~terms.str.contains("[0-9]")).str.len_chars().max() <= (
        8 if name in ("cmn_hans", "jpn") else 20
    )


@pytest.mark.parametrize("width", [None, 72])
def test_sentence_f1_on_web_text(data, width):
    texts, gold = [], set()
    for number, document in enumerate(treebank_paragraphs(data / "ud/en_ewt-ud-dev.conllu.gz")):
        paragraphs = [" ".join(paragraph) for paragraph in document]
        if width:
            wrap = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
            paragraphs = [wrap.fill(paragraph) for paragraph in paragraphs]
        texts.append("\n\n".join(paragraphs))
        reached = 0
        for sentence in (sentence for paragraph in document for sentence in paragraph):
            gold.add(
                (str(number + 1), reached, reached := reached + len("".join(sentence.split())))
            )
    size = pl.col("token").str.len_chars()
    table = ls.tokenize(ls.from_texts(texts)).with_columns(end=size.cum_sum().over("document"))
    table = table.group_by("document", "sentence").agg(
        start=(pl.col("end") - size).min(), end=pl.col("end").max()
    )
    found = set(table.select("document", "start", "end").rows())
    assert 2 * len(found & gold) / (len(found) + len(gold)) >= 0.84


def test_own_tokenizer():
    text = "It's well-known. Yes é!"
    assert tokens(text, tokenizer=str.split) == text.split()
    assert tokens(text, token_pattern=r"\w+") == ["It", "s", "well", "known", "Yes", "é"]
    assert tokens(text, tokenizer=lambda _: [(0, 2), (21, 22)]) == ["It", "é"]
    assert tokens(text, tokenizer="builtins:str.split") == text.split()
    assert ls.from_texts([text], token_pattern=r"\w+|\S").n_sentences == 2


def test_tokenizer_that_changes_the_text_is_refused():
    with pytest.raises(ls.InputError, match="unchanged slices"):
        tokens('"Hi"', tokenizer=lambda _: ["``", "Hi"])


def test_the_shortcut_past_normalisation_skips_nothing_that_would_change():
    characters = pl.Series([chr(point) for point in range(0xD800)])
    plain = characters.filter(characters.str.contains(f"[{normalizing._PLAIN}]")).to_list()
    assert all(unicodedata.is_normalized("NFC", x) and not unicodedata.combining(x) for x in plain)
    assert not set(plain) & {*normalizing._VARIANTS, "İ"}
