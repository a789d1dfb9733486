import gc
import math
import random
import weakref
from pathlib import Path

import polars as pl
import pytest

import lexiscope as ls
from lexiscope.passages import answers

STORED = Path(__file__).parent / "stores" / "questions-1"
TEXTS = {
    "bridge": "The Tarn Bridge was designed by Helen Marsh, who also built the harbour. It opened in March 1931. The bridge cost $4 million and has seven arches.",
    "book": "Peter Vance wrote the novel in Lisbon.\n\nThe village is famous for its cheese, which the farmers have made there in the same way for as long as anyone can remember. Its only crop is barley.",
    "moon": "About 12 percent of the sunlight that reaches the moon is reflected.",
}
FACTS = {
    "Who designed the Tarn Bridge?": "Helen Marsh",
    "When did the Tarn Bridge open?": "March 1931",
    "How much did the bridge cost?": "$4 million",
    "how many arches does the bridge have": "seven",
    "WHERE WAS THE NOVEL WRITTEN?": "Lisbon",
    "What percentage of sunlight does the moon reflect?": "12 percent",
    "What is the village's only crop?": "barley",
    "Who invented the telephone?": "not found",
    "Who painted the bridge over the Danube in Vienna?": "not found",
    "When was the novel written in Lisbon?": "not found",
    "Is the village famous for cheese?": "not found",
    "Why?": "not found",
}
LABELLED = "".join(
    f"NUM:date When did the {noun} open?\nHUM:ind Who owns the {noun}?\nLOC:city What burg has a {noun}?\n"
    for noun in ("mill", "café", "port", "school")
)


@pytest.fixture(scope="module")
def corpus():
    return ls.from_texts(TEXTS)


def test_answers_come_with_their_sentence_and_source(corpus):
    table = ls.ask(corpus, FACTS)
    assert dict(table.select("question", "answer").rows()) == FACTS
    for row in table.iter_rows(named=True):
        if row["answer"] == "not found":
            assert row["sentence"] is row["document"] is row["score"] is None
        else:
            assert row["answer"] in row["sentence"] and row["sentence"] in TEXTS[row["document"]]
    assert table[1].drop("question").equals(ls.ask(corpus, table["question"][1]))
    assert table.row(1)[-3:] == ("bridge", "It opened in March 1931.", 15)


def test_further_answers_differ_and_score_less(corpus):
    table = ls.ask(corpus, "What did Helen Marsh design?", answers=3, min_score=0)
    assert table["answer"].n_unique() == 3 and table["answer"][0] == "Tarn Bridge"
    assert table["score"].is_sorted(descending=True) and 0 < table["score"].sum() <= 1.5


def test_only_retrieved_passages_are_annotated(monkeypatch):
    sizes, annotate = [], answers._annotated
    monkeypatch.setattr(
        answers, "_annotated", lambda c, *names: sizes.append(c.n_tokens) or annotate(c, *names)
    )
    large = ls.from_texts([*TEXTS.values(), *["It rained on the hills all day."] * 3000])
    assert ls.ask(large, "Who designed the Tarn Bridge?")["answer"].item() == "Helen Marsh"
    assert sum(sizes) < 100
    gone = weakref.ref(large)
    del large
    gc.collect()
    assert gone() is None


@pytest.mark.parametrize("seed", range(4))
def test_retrieval_is_bm25(seed):
    rng = random.Random(seed)
    texts = [[f"w{rng.randrange(30)}" for _ in range(rng.randint(1, 20))] for _ in range(60)]
    mean, asked = sum(map(len, texts)) / 60, ["w1", "w2", "w3"]

    def score(text, word):
        n, f = sum(word in own for own in texts), text.count(word)
        return (
            math.log(1 + (60.5 - n) / (n + 0.5))
            * f
            * 2.2
            / (f + 1.2 * (0.25 + 0.75 * len(text) / mean))
        )

    expected = [sum(score(text, word) for word in asked) for text in texts]
    table = ls.passages.retrieve(ls.from_texts(map(" ".join, texts)), "w1 W2 w3", passages=3)
    assert table["score"].to_list() == pytest.approx(sorted(expected)[:-4:-1])
    for name, passage, found in table.select("document", "passage", "score").rows():
        assert (passage.split(), pytest.approx(found)) == (
            texts[int(name) - 1],
            expected[int(name) - 1],
        )


def test_passages_are_paragraphs_of_moderate_size():
    sentence = "The owl sat in the old oak tree all night. "
    text = "\n\n".join(["Owl tales", sentence * 4, sentence * 5, sentence * 100, "owl " * 1000])
    table = ls.passages.retrieve(ls.from_texts([text]), "owls", passages=99).sort("position")
    assert " ".join(table["passage"]).split() == text.split()
    sizes = [len(own.split()) for own in table["passage"]]
    assert sizes[:2] == [42, 50] and max(sizes) <= 400


def test_a_subcorpus_is_searched_as_if_alone(corpus):
    question, names = "the cheese-making bridge", ["book", "moon"]
    alone = ls.from_texts({name: TEXTS[name] for name in names})
    found = ls.passages.retrieve(corpus.where(document=names), question)
    assert found.height == 1 and found.equals(ls.passages.retrieve(alone, question))


def test_other_languages_have_passages_but_no_answers(data):
    german = ls.read(data / "udhr" / "deu.txt")
    assert "Recht auf Bildung" in ls.passages.retrieve(german, "Bildungen")["passage"][0]
    with pytest.raises(ls.InputError, match="only in English"):
        ls.ask(german, "Wer hat das Recht auf Bildung?")


def test_the_rules():
    expected = {
        "In which year did it end?": "NUM:date",
        "When he died, what country claimed him?": "LOC:country",
        "What kind of bird lays blue eggs?": "ENTY:animal",
        "What city features a leaning tower?": "LOC:city",
        "What’s Peru’s largest company?": "HUM:gr",
        "What is osmosis?": "DESC:def",
        "What does RSVP stand for?": "ABBR:exp",
        "Who was Ada Lovelace?": "HUM:desc",
        "Name a famous geologist.": "HUM:ind",
        "How far is the moon?": "NUM:dist",
        "???": "ENTY:other",
    }
    assert dict(ls.passages.questions(ls.from_texts(list(expected))).rows()) == expected


def test_a_trained_classifier_on_trec(data):
    train, test = (ls.read(data / "qa" / "trec_qc" / f"{own}.txt") for own in ("train", "test"))
    model = ls.passages.train_questions(train)
    assert ls.passages.questions(test, model=model, score=True).row(0)[1] >= 0.88


def test_training_and_asking_on_the_command_line(cli, write, tmp_path):
    lines = write("q.txt", LABELLED.replace("\n", "\r\n").encode("cp1252"))
    rows = [line.split(" ", 1) for line in LABELLED.splitlines()]
    pl.DataFrame(rows, ["Kind", "text"], orient="row").write_csv(tmp_path / "q.csv")
    for source in ([lines], ["q.csv", "--label", "kind"]):
        assert cli("train", "questions", *source, "-o", "m").status == 0
        scores = cli("questions", *source, "--model", "m", "--score", "--format", "json").rows
        assert [row["value"] for row in scores] == [1, 1]
    text, question = write("a.txt", TEXTS["book"]), "What burg was the novel written in?"
    [row] = cli("ask", text, question, "--model", "m", "--format", "json").rows
    assert (row["answer"], row["class"]) == ("Lisbon", "LOC:city")
    outcome = cli("ask", text, "Who painted zebras?", "--format", "table")
    assert (outcome.status, outcome.out) == (0, "not found\n") and "painted, zebras" in outcome.err
    assert "no question has a label" in cli("train", "questions", text, "-o", "m").err
    assert "Lisbon" in cli("retrieve", text, "novels", "--format", "table").out


def test_the_first_stored_format_still_opens():
    model = ls.passages.load_questions(STORED)
    assert model.predict(["What burg has a zoo?", "Who owns it?"]) == ["LOC:city", "HUM:ind"]


@pytest.mark.parametrize(
    ("question", "options", "message"),
    [
        (" ", {}, "must be some text"),
        ([], {}, "must be some text"),
        ("why " * 1000, {}, "2,000 characters"),
        ("Who?", {"min_score": 2}, "from 0 to 1"),
        ("Who?", {"passages": 0}, "from 1 to 1,000"),
        ("Who?", {"model": STORED.with_name("summarizer-1")}, "holds a summarizer"),
    ],
)
def test_bad_input(corpus, question, options, message):
    with pytest.raises(ls.LexiscopeError, match=message):
        ls.ask(corpus, question, **options)


def test_a_model_of_other_classes_is_refused(corpus):
    model = ls.passages.train_questions(ls.from_texts(["a:b Who is it?\nc:d When was it?"]))
    with pytest.raises(ls.InputError, match="names no kind of answer"):
        ls.ask(corpus, "Who built it?", model=model)


def test_classes_of_questions_in_any_case():
    lines = "NUM:date When did it end?\nnum:date When was it?\nNUM:date When?\nhum:IND Who won?"
    corpus = ls.from_texts([lines])
    assert ls.passages.questions(corpus, score=True)["value"].to_list() == [1, 1]
    assert ls.passages.train_questions(corpus).model.classes.size == 2


def test_questions_are_retrieved_for_as_if_alone(monkeypatch):
    monkeypatch.setattr("lexiscope.passages.retrieval._BLOCK_CELLS", 90)
    rng = random.Random(0)
    corpus = ls.from_texts([f"w{rng.randrange(9)} w{rng.randrange(9)}" for _ in range(40)])
    questions = ["w1 w2", "zebra", "w3", "w4 zebra w1", "w5\ud800"]
    table = ls.passages.retrieve(corpus, questions, passages=4).drop("question")
    alone = [ls.passages.retrieve(corpus, own, passages=99).head(4) for own in questions]
    assert table.height == 16 and table.equals(pl.concat(alone))
