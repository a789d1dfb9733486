import math
import random
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest

import lexiscope as ls
from lexiscope.passages import cohesion
from lexiscope.passages.cohesion import Cohesion


def topical(sizes, seed=0):
    """Sentences, in runs that each have words of their own."""
    rng = random.Random(seed)
    return [
        " ".join(
            [
                "The",
                *(
                    f"{rng.choice([f't{topic}', f't{topic}', 'any'])}w{rng.randrange(12)}"
                    for _ in range(8)
                ),
            ]
        )
        + "."
        for topic, size in enumerate(sizes)
        for _ in range(size)
    ]


def sizes_of(text, **options):
    return ls.segment(ls.from_texts([text]), **options)["sentences"].to_list()


def naive_likelihood(words, cuts):
    roots = {word: count**0.5 for word, count in Counter(words).items()}
    mass = 1.5 * len(roots)
    prior = {word: mass * root / sum(roots.values()) for word, root in roots.items()}
    return sum(
        math.lgamma(mass)
        - math.lgamma(mass + b - a)
        + sum(
            math.lgamma(prior[w] + n) - math.lgamma(prior[w])
            for w, n in Counter(words[a:b]).items()
        )
        for a, b in pairwise(cuts)
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_cuts_are_the_best_of_all(seed):
    rng = random.Random(seed)
    words = [rng.randrange(4) + k // 13 * 3 for k in range(40)]
    edges = [0, *sorted(rng.sample(range(1, 40), 7)), 40]
    model = Cohesion(np.array(words), np.array(edges), np.arange(9))
    every = [[0, *inner, 40] for n in range(8) for inner in combinations(edges[1:-1], n)]
    best = max(
        every, key=lambda cuts: naive_likelihood(words, cuts) - 0.25 * math.log(40) * len(cuts)
    )
    found = model.best(1)
    assert [edges[k] for k in found] == best
    merged = [naive_likelihood(words, best[:k] + best[k + 1 :]) for k in range(1, len(best) - 1)]
    gains = (naive_likelihood(words, best) - np.array(merged)) / math.log(2)
    assert model.gains(found) == pytest.approx(gains)


def test_rows_describe_the_segments():
    sentences = topical([6, 14, 9])
    table = ls.segment(ls.from_texts([" ".join(sentences)]), text=True, keywords=3)
    assert table.select("segment", "sentence", "sentences", "position", "tokens").rows() == [
        (1, 1, 6, 0, 60),
        (2, 7, 14, 60, 140),
        (3, 21, 9, 200, 90),
    ]
    assert table["opening"].to_list() == [sentences[k] for k in (0, 6, 20)]
    assert table["text"].str.join(" ").item() == " ".join(sentences)
    assert [own.count(f"t{k}w") for k, own in enumerate(table["keywords"])] == [3, 3, 3]
    assert table["strength"][0] is None and table["strength"].min() > 10


def test_any_number_of_segments_can_be_had():
    text = " ".join(topical([6, 14, 9]))
    assert sizes_of(text, segments=3) == [6, 14, 9]
    for number in (1, 2, 4, 11, 28, 29):
        assert len(found := sizes_of(text, segments=number)) == number and sum(found) == 29
    assert sizes_of(text, penalty=1000) == [29]


def test_a_segment_can_be_longer_than_the_first_search_reaches(monkeypatch):
    monkeypatch.setattr(cohesion, "_FIRST_REACH", 60)
    assert sizes_of(" ".join(topical([70, 8, 50]))) == [70, 8, 50]


def test_shuffled_sentences_are_seldom_cut(tom):
    from lexiscope.passages.content import Sentences

    sentences, rng = Sentences.of(tom).texts(np.arange(1000, 4000)).to_list(), random.Random(0)
    texts = ["\n".join(rng.sample(sentences, 60)) for _ in range(60)]
    table = ls.segment(ls.from_texts(texts, input_format="tokens"))
    assert table.filter(segment=2).height <= 8


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_cuts_keep_paragraphs_whole_and_headings_with_their_text(line_end):
    sentences = topical([9, 11])
    paragraphs = [" ".join(sentences[a:b]) for a, b in pairwise([0, 5, 10, 15, 20])]
    paragraphs.insert(2, "About t0w1 and t0w2")
    assert sizes_of((2 * line_end).join(paragraphs)) == [10, 11]


@pytest.mark.parametrize("block", [16, 1000])
def test_documents_are_cut_as_if_alone(caplog, monkeypatch, block):
    monkeypatch.setattr("lexiscope.passages.segmentation.BLOCK_TOKENS", block)
    texts = [" ".join(topical([7, 7])), "", "Too short.", " ".join(topical([10, 5, 8], 1))]
    table = ls.segment(ls.from_texts(texts))
    assert table["sentences"].to_list() == [7, 7, 1, 10, 5, 8]
    assert table.filter(document="4").equals(ls.segment(ls.from_texts(texts[3:], names=["4"])))
    assert "Left whole" in caplog.text


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "too short to segment"),
        ("It is. " * 30, {}, "too short to segment"),
        (" ".join(topical([5])), {}, "the longest has 5 sentences"),
        (" ".join(topical([8])), {"segments": 9}, "too few for 9"),
        ("a", {"segments": 0}, "at least 1"),
        ("a", {"penalty": math.inf}, "from 0 up"),
        ("a", {"segments": 2, "penalty": 2}, "not both"),
    ],
)
def test_bad_input(text, options, message):
    with pytest.raises(ls.LexiscopeError, match=message):
        sizes_of(text, **options)


@pytest.mark.parametrize("sizes", [[8, 8], [8]])
def test_the_command_and_its_plot(cli, write, tmp_path, sizes):
    source = write("a.txt", " ".join(topical(sizes)))
    rows = cli("segment", source, "--format", "json", "--plot", "p.svg").rows
    assert rows == ls.segment(ls.read(source)).to_dicts()
    drawing = (tmp_path / "p.svg").read_text("utf-8")
    assert all(f">{row['keywords'].split(',')[0]}<" in drawing for row in rows)


def test_numbers_and_rules_do_not_describe_a_segment():
    text = "=====\n\n" + " ".join(own.replace("The", "The 1999") for own in topical([8]))
    [row] = ls.segment(ls.from_texts([text])).to_dicts()
    assert "1999" not in row["keywords"] and row["opening"].startswith("The 1999")
