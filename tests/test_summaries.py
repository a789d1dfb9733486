import math
import random
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lexiscope as ls
from lexiscope.passages.centrality import SentenceVectors

STORED = Path(__file__).parent / "stores" / "summarizer-1"
NEWS = {
    "a": "The river flooded the old town on Monday night. Rescue boats carried families from the flooded town. A bakery sold its last loaf at noon.",
    "b": "The river flooded the old town on Monday night. The mayor promised money for new flood walls.",
    "c": "On Monday night the old town was flooded by the river. Schools in the town will stay closed this week.",
    "d": "The river flooded the old town on Monday night and ruined forty shops. The river did not flood the old town on Monday night.",
}


def random_sentences(seed, count=25):
    rng = random.Random(seed)
    words = [f"w{k}" for k in range(40)]
    return [rng.choices(words, range(40, 0, -1), k=rng.randint(3, 12)) for _ in range(count)]


def corpus_of(sentences):
    return ls.from_texts(["\n".join(map(" ".join, sentences))], input_format="tokens")


def naive_vectors(sentences):
    spread = Counter(word for own in sentences for word in set(own))
    return np.array(
        [
            [
                (1 + math.log(own.count(w))) * math.log(1 + len(sentences) / n) ** 0.5
                if w in own
                else 0
                for w, n in spread.items()
            ]
            for own in sentences
        ]
    )


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def examples():
    """Texts whose summary is the sentence that opens with "Overall"."""
    rows = []
    for seed in range(30):
        own = [" ".join(words).capitalize() + "." for words in random_sentences(seed, 8)]
        gist = f"Overall x{seed} y{seed} z{seed} matters."
        own.insert(seed % 8, gist)
        rows.append({"text": " ".join(own), "gist": gist.removeprefix("Overall ")})
    return pl.DataFrame(rows)


@pytest.mark.parametrize("seed", range(4))
def test_scores_are_those_of_the_full_matrix(seed):
    sentences = random_sentences(seed)
    vectors, weights = SentenceVectors.of(corpus_of(sentences), "none"), naive_vectors(sentences)
    cosines = unit(weights) @ unit(weights).T - np.eye(25)
    exact = np.linalg.solve(np.eye(25) - 0.85 * cosines / cosines.sum(axis=0), np.full(25, 0.15))
    assert vectors.lexrank() == pytest.approx(exact, abs=1e-3)
    assert vectors.centroid() == pytest.approx(unit(weights) @ unit(weights.sum(axis=0)))


@pytest.mark.parametrize("diversity", [0, 0.3, 0.9])
def test_sentences_are_taken_by_marginal_relevance(diversity):
    sentences = random_sentences(7)
    corpus, rows = corpus_of(sentences), unit(naive_vectors(sentences))
    vectors = SentenceVectors.of(corpus, "none")
    scores = vectors.lexrank() * vectors.fitness()
    scores, taken, free = scores / scores.max(), [], set(range(25))
    for _ in range(4):
        repetition = (rows @ rows[taken].T).max(axis=1, initial=0)
        taken.append(
            max(free, key=lambda k: (1 - diversity) * scores[k] - diversity * repetition[k])
        )
        free -= {taken[-1], *vectors.links(taken[-1])[0]}
    table = ls.summarize(corpus, sentences=4, diversity=diversity, language="none")
    assert table.sort("rank")["sentence"].to_list() == [" ".join(sentences[k]) for k in taken]
    assert table["position"].is_sorted()


@pytest.mark.parametrize("method", ["lexrank", "centroid"])
def test_what_several_documents_say_is_linked_and_not_repeated(method):
    corpus, options = ls.from_texts(NEWS), {"sentences": 8, "diversity": 0, "method": method}
    table = ls.summarize(corpus, **options)
    assert table.filter(linked=3).select("document", "documents").rows() == [("a", 4)]
    assert table.filter(pl.col("sentence").str.contains("Monday"))["sentence"].to_list() == [
        "The river flooded the old town on Monday night.",
        "The river did not flood the old town on Monday night.",
    ]
    links = ls.summarize(corpus, links=True, **options)
    assert links.select("document", "relation").rows() == [
        ("b", "identical"),
        ("c", "near-identical"),
        ("d", "subsumed by"),
    ]


def test_a_query_and_a_budget_of_words(caplog):
    corpus = ls.from_texts(NEWS)
    table = ls.summarize(corpus, query="closing SCHOOL zebras")
    assert table["sentence"].to_list() == ["Schools in the town will stay closed this week."]
    assert "Not in the text: zebras" in caplog.text
    for budget in (9, 20, 30):
        used = len(" ".join(ls.summarize(corpus, words=budget)["sentence"]).split())
        assert budget - 8 < used <= budget


def test_each_group_is_summarised_as_if_alone(caplog):
    texts = [" ".join(NEWS.values()), "Too short.", NEWS["a"]]
    table = ls.summarize(ls.from_texts(texts), sentences=2, by="document")
    for name in "13":
        alone = ls.summarize(ls.from_texts([texts[int(name) - 1]], names=[name]), sentences=2)
        assert table.filter(document=name).equals(alone)
    assert "No rows for 1 group (document=2)" in caplog.text


def test_each_group_has_its_own_language(data):
    both = ls.read([data / "udhr" / "eng.txt", data / "udhr" / "deu.txt"])
    table = ls.summarize(both, by="document")
    for name, language in (("eng.txt", "english"), ("deu.txt", "de")):
        assert table.filter(document=name).equals(
            ls.summarize(both.where(document=name), language=language)
        )


def test_a_novel_gives_sentences_of_substance(tom):
    lengths = [len(own.split()) for own in ls.summarize(tom)["sentence"]]
    assert len(lengths) == 5 and min(lengths) >= 15 and max(lengths) <= 70


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "too short to summarise"),
        ("One word. Two words.", {}, "too short to summarise"),
        ("One word.", {"by": "document"}, "document=1: the text is too short"),
        (NEWS["a"], {"sentences": 3}, "too short for a summary of 3"),
        (NEWS["a"], {"words": 2}, "more than 2 words"),
        (NEWS["a"], {"query": "zebra"}, "none of the query's words: zebra"),
        (NEWS["a"], {"query": "of the"}, "no content word"),
        (NEWS["a"], {"diversity": 2}, "from 0 to 1"),
        (NEWS["a"], {"method": "lsa"}, "unknown method"),
        (NEWS["a"], {"language": "elvish"}, "unknown language"),
        (NEWS["a"], {"model": "absent"}, "there is no summarizer"),
        (NEWS["a"], {"model": STORED.with_name("corpus-1")}, "holds a corpus"),
    ],
)
def test_bad_input(text, options, message):
    with pytest.raises(ls.LexiscopeError, match=message):
        ls.summarize(ls.from_texts([text]), **options)


def test_a_ranker_learns_a_cue_from_a_field_a_pattern_or_files(cli, write, tmp_path):
    table = examples()
    table[1:].write_csv(tmp_path / "t.csv")
    for k, (text, gist) in enumerate(table[1:].rows()):
        write(f"all/texts/t{k}.txt", text)
        write(f"all/gists/t{k}.1.gist", gist)
    new = write("new.txt", table["text"][0])
    assert "Overall" not in cli("summarize", new, "--sentences", 1).out
    for source in (
        ["t.csv", "--text-column", "text", "--summaries", "gist"],
        ["all", "--include", "t*", "--summaries", "*.gist"],
        ["all/texts", "--summaries", "all/gists"],
    ):
        assert (outcome := cli("train", "summarizer", *source, "-o", "m")).status == 0, outcome.err
        rows = cli("summarize", new, "--sentences", 1, "--model", "m", "--format", "json").rows
        assert rows[0]["sentence"] == "Overall x0 y0 z0 matters."
    assert "not a file" in cli("train", "summarizer", "all", "--summaries", "x", "-o", "m").err
    assert "no text has" in cli("train", "summarizer", "all", "--summaries", new, "-o", "m").err


def test_the_first_stored_format_still_opens():
    model = ls.passages.load_summarizer(STORED)
    table = ls.summarize(ls.from_texts(examples()["text"][:1]), sentences=1, model=model)
    assert table["sentence"].item() == "Overall x0 y0 z0 matters."
    assert model.weights().filter(feature='"overall"')["weight"].item() > 0


def test_the_command_gives_whole_sentences(cli, write):
    files = [write(f"{name}.txt", text) for name, text in NEWS.items()]
    assert (
        cli("summarize", *files, "--format", "json").rows == ls.summarize(ls.read(files)).to_dicts()
    )
    shown = cli("summarize", *files, "--format", "table").out
    assert "a.txt\n• The river flooded the old town on Monday night. [linked to 3 others" in shown


@pytest.mark.parametrize("name", ["part{}/story", "2020.{}"])
def test_texts_of_like_names_keep_their_own_summaries(name, caplog):
    def trained(name):
        texts, gists = ({}, {})
        for k, (text, gist) in enumerate(examples().rows()):
            texts[name.format(k) + ".txt"], gists[name.format(k) + ".gold"] = text, gist
        del gists[name.format(0) + ".gold"]
        return ls.passages.train_summarizer(ls.from_texts(texts), ls.from_texts(gists)).weights()

    assert trained(name).equals(trained("t{}"))
    assert caplog.text.count("No summary of 1 text") == 2


def test_sentences_whose_words_change_roles_are_not_linked():
    texts = [
        "The angry farmer sued the railway company in March.",
        "The railway company sued the angry farmer in March.",
        "In March the angry farmer sued the railway company.",
        "Prices of wheat fell during the long wet summer.",
    ]
    vectors = SentenceVectors.of(ls.from_texts(texts), "english")
    assert vectors.links(0)[:2] == (pytest.approx([2]), ["near-identical"])
