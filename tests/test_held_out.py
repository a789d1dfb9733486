"""No score is flattered by a text that is on both sides of a test."""

import random

import polars as pl
import pytest
from copy_support import COPYINGS, made_up_texts

import lexiscope as ls
from lexiscope.tagging.methods.word_options import token_folds
from lexiscope.translation.translator import training


def labelled(texts, **fields):
    return ls.from_texts(pl.DataFrame({"text": texts, **fields}))


def scores(table):
    return dict(table.select("metric", "value").rows())


def items(table):
    return dict(table.select("metric", "items").rows())


def random_labels(size):
    return random.Random(5).choices(["pos", "neg"], k=size)


@pytest.mark.parametrize("copying", COPYINGS)
@pytest.mark.parametrize("length", [10, 120])
def test_random_labels_cannot_be_learned_from_copies(copying, length):
    rng, texts = random.Random(0), made_up_texts(0, 200, length)
    copies = [COPYINGS[copying](text, rng) for text in texts]
    corpus = labelled(texts + copies, kind=random_labels(200) * 2)
    assert scores(ls.classify(corpus, label="kind"))["accuracy"] < 0.62


def test_a_shared_footer_does_not_hinder_learning():
    footer, kinds = made_up_texts(9, 1, 70)[0], random_labels(120)
    texts = [
        f"{text} {kind} {footer}"
        for text, kind in zip(made_up_texts(0, 120, 8), kinds, strict=True)
    ]
    assert scores(ls.classify(labelled(texts, kind=kinds), label="kind"))["accuracy"] > 0.95


def test_a_form_for_each_class_can_be_learned():
    forms = ["your order {} has been sent to town {}", "reset the password of account {0} today"]
    texts = [forms[k % 2].format(k, k % 7) for k in range(200)]
    corpus = labelled(texts, kind=[*"ab"] * 100)
    assert scores(ls.classify(corpus, label="kind"))["accuracy"] == 1
    assert [part.n_documents for part in corpus.split()] == pytest.approx([160, 20, 20], abs=5)


def test_a_formula_that_all_use_does_not_chain_the_groups():
    texts = [*made_up_texts(0, 80, 12), *["Thank you"] * 10]
    corpus = labelled(texts, kind=[*"ab"] * 45, sender=[*range(10)] * 9)
    assert items(ls.classify(corpus, label="kind", group="sender"))["accuracy"] == 90


def test_fewer_groups_make_fewer_folds(caplog):
    corpus = labelled(made_up_texts(0, 16, 20), kind=[*"ab"] * 8, book=[*"wxyz"] * 4)
    assert items(ls.classify(corpus, label="kind", group="book"))["accuracy"] == 16
    assert "Made 4 folds" in caplog.text


@pytest.fixture
def books(write):
    """Each book has names of its own, and its author no style."""
    rng = random.Random(0)
    for book in range(8):
        names = [f"name{book}{letter}" for letter in "abcdefgh"]
        chapters = [
            f"{text} {' '.join(rng.choices(names, k=200))}" for text in made_up_texts(book, 6, 400)
        ]
        path = write(
            f"books/{'ab'[book % 2]}_{book}.txt", "".join(f"CHAPTER\n{text}\n" for text in chapters)
        )
    return ls.read(path.parent, split="^CHAPTER", name_pattern="{author}_{book}")


def test_the_parts_of_a_file_are_held_out_together(books):
    for analysis, options in (
        (ls.classify, {}),
        (ls.attribute, {"show": "accuracy", "closed": True, "culling": 0}),
    ):
        assert scores(analysis(books, label="author", **options))["accuracy"] < 0.7
        assert (
            scores(analysis(books, label="author", group="document", **options))["accuracy"] > 0.9
        )


def test_the_rows_of_one_document_are_held_out_together(books):
    fields = books.documents.select("author", document="file").to_dict()
    rows = labelled(books.texts(), **fields)
    assert scores(ls.classify(rows, label="author"))["accuracy"] < 0.7
    assert [part.n_documents for part in rows.split()] == [36, 6, 6]


def test_a_file_for_each_class_is_a_collection_of_samples(books, caplog):
    assert scores(ls.classify(books, label="book"))["accuracy"] > 0.9
    assert "tested on its own parts" in caplog.text


def test_an_edition_does_not_give_its_author_away():
    rng, texts = random.Random(0), made_up_texts(0, 30, 600)
    editions = [COPYINGS["word"](text, rng) for text in texts]
    corpus = labelled(texts + editions, author=[*"abc"] * 20)
    assert scores(ls.attribute(corpus, label="author", show="accuracy"))["nearest_accuracy"] < 0.6


@pytest.mark.parametrize("seed", range(4))
def test_split_keeps_copies_together_and_the_shares(seed):
    rng, texts = random.Random(seed), made_up_texts(seed, 200, 15)
    sources = [*range(200), *rng.choices(range(60), k=200)]
    copies = [rng.choice(list(COPYINGS.values()))(texts[k], rng) for k in sources[200:]]
    corpus = labelled(texts + copies, source=sources, kind=[k % 2 for k in sources])
    parts = corpus.split(by="kind", seed=seed)
    assert sum(part.documents["source"].n_unique() for part in parts) == 200
    assert [part.n_documents for part in parts] == pytest.approx([320, 40, 40], abs=2)
    assert [part.documents["kind"].mean() for part in parts] == pytest.approx([0.5] * 3, abs=0.2)


def test_split_keeps_files_whole_if_there_are_enough(books, caplog):
    assert [part.documents["file"].n_unique() for part in books.split()] == [6, 1, 1]
    assert [part.documents["file"].n_unique() for part in books.split((1, 1), by="book")] == [8, 8]
    assert "dealt singly" in caplog.text


def test_split_leaves_no_part_empty():
    assert sorted(p.n_documents for p in ls.from_texts(["a"] * 9 + ["b"] * 3 + ["c"]).split()) == [
        1,
        3,
        9,
    ]
    with pytest.raises(ls.InputError, match="2 groups of documents for 3 parts"):
        ls.from_texts(["a", "a", "b"]).split()


def lines_of(texts, senses, **fields):
    table = pl.DataFrame(
        {
            "left": [t[: t.index(" ", 25)] for t in texts],
            "right": [t[t.index(" ", 25) :] for t in texts],
        }
    )
    table = table.with_columns(
        match=pl.lit("bank"),
        sense=pl.Series(senses),
        **{k: pl.Series(v) for k, v in fields.items()},
    )
    return ls.meaning.read_examples(table)


@pytest.mark.parametrize("column", ["document", "File", "docname", "Text ID"])
def test_senses_from_four_documents_make_four_folds(caplog, column):
    texts = [f"{text} topic{k % 4} place{k % 4}" for k, text in enumerate(made_up_texts(0, 80, 12))]
    lines = lines_of(texts, [*"ab"] * 40, **{column: [f"{k % 4}.txt" for k in range(80)]})
    assert scores(ls.senses(lines, folds=5))["accuracy"] < 0.5
    assert "Made 4 folds" in caplog.text


def test_senses_that_are_each_in_one_document_cannot_be_tested():
    lines = lines_of(made_up_texts(0, 40, 12), [*"ab"] * 20, document=["x.txt", "y.txt"] * 20)
    with pytest.raises(ls.InputError, match="no sense is in two documents"):
        ls.senses(lines, folds=5)
    assert ls.senses(lines).height == 40


def test_copies_of_lines_do_not_give_their_sense_away():
    rng, texts = random.Random(0), made_up_texts(0, 150, 16)
    lines = lines_of(
        texts + [COPYINGS["word"](text, rng) for text in texts], random_labels(150) * 2
    )
    assert scores(ls.senses(lines, folds=5))["accuracy"] < 0.62


def test_stored_models_are_not_scored_on_their_training_texts(tmp_path, caplog):
    rng, texts, kinds = random.Random(0), made_up_texts(0, 200, 30), random_labels(200)
    mixed = [COPYINGS["quoted"](text, rng) for text in texts[:100]] + texts[100:]
    ls.documents.train_classifier(labelled(texts[:100], kind=kinds[:100]), "kind").save(
        tmp_path / "c"
    )
    ls.meaning.train_senses(lines_of(texts[:100], kinds[:100])).save(tmp_path / "s")
    ls.passages.train_questions(labelled(texts[:100], kind=kinds[:100]), label="kind").save(
        tmp_path / "q"
    )
    for table in (
        ls.classify(labelled(mixed, kind=kinds), label="kind", model=tmp_path / "c"),
        ls.senses(lines_of(mixed, kinds), model=tmp_path / "s", score=True),
        ls.passages.questions(
            labelled(texts, kind=kinds), label="kind", model=tmp_path / "q", score=True
        ),
    ):
        assert items(table)["accuracy"] == 100
        assert scores(table)["accuracy"] < 0.65
    assert caplog.text.count("Not scored: 100 of 200") == 3
    fit = ls.classify(labelled(texts[:100], kind=kinds[:100]), label="kind", model=tmp_path / "c")
    assert items(fit)["accuracy"] == 100
    assert "its fit to its training data" in caplog.text


def test_a_tagger_is_also_scored_on_the_sentences_that_it_has_not_seen(tmp_path):
    rng = random.Random(0)
    lines = [
        " ".join(f"{word}/{rng.choice('XY')}" for word in text.split())
        for text in made_up_texts(0, 60, 8)
    ]
    train, new, both = (
        ls.from_texts(["\n".join(part)], input_format="tagged")
        for part in (lines[:30], lines[30:], lines)
    )
    ls.tagging.train(train, method="lookup").save(tmp_path / "m")
    tagger = ls.tagging.load(tmp_path / "m")
    fair = scores(ls.evaluate(tagger, new))
    assert "accuracy_unseen" not in fair
    for table in (ls.evaluate(tagger, both), tagger.evaluate(both)):
        assert scores(table)["accuracy_unseen"] == fair["accuracy"] < scores(table)["accuracy"]


def pairs_of(texts):
    return pl.DataFrame(
        {
            "source": texts,
            "target": [" ".join(word[::-1] for word in text.split()) for text in texts],
        }
    )


@pytest.mark.parametrize("has_dev", [False, True])
def test_a_translator_is_not_tuned_on_what_its_phrases_came_from(monkeypatch, has_dev):
    texts = [f"{text} only{k}" for k, text in enumerate(made_up_texts(0, 400, 7))]
    tried = []

    def decoder(phrases, model, source, longest):
        tried.append({text.split()[-1] for text in source.texts()} & {*phrases["source"]})

    monkeypatch.setattr(training, "Decoder", decoder)
    monkeypatch.setattr(training, "tuned", lambda *_: (training.FIRST_WEIGHTS, 0, 0))
    pairs = pairs_of(texts + [f"so {text}" for text in texts[::-1]])
    model = ls.translation.train_translator(pairs, dev=pairs[:60] if has_dev else None)
    assert tried == [set()]
    assert "only3" in model.phrases["source"]


def test_bleu_is_also_given_on_unseen_lines(cli, write, tmp_path):
    pytest.importorskip("sacrebleu")
    pairs = pairs_of(made_up_texts(0, 120, 8))
    ls.translation.train_translator(pairs[:100], tmp_path / "m", no_tuning=True)

    def scored(part):
        files = [write(name, "\n".join(part[name]) + "\n") for name in part.columns]
        return {
            row["metric"]: row["value"]
            for row in cli(
                "translate", "m", files[0], "--reference", files[1], "--format", "json"
            ).rows
        }

    assert scored(pairs[80:])["bleu_unseen"] == scored(pairs[100:])["bleu"]


def test_a_translator_is_not_tuned_with_a_model_of_its_dev_pairs(monkeypatch):
    used = []
    monkeypatch.setattr(training, "Decoder", lambda phrases, model, *_: used.append(model))
    monkeypatch.setattr(training, "tuned", lambda *_: (training.FIRST_WEIGHTS, 0, 0))
    pairs, others = (pairs_of(made_up_texts(seed, 600, 7)) for seed in (0, 1))
    seen, fair = (
        ls.lm.train(ls.from_texts(own["target"], input_format="tokens")) for own in (pairs, others)
    )
    assert [ls.translation.train_translator(pairs, lm=own).lm for own in (seen, fair)] == [
        seen,
        fair,
    ]
    assert (used[0] is seen, used[1] is fair) == (False, True)


def test_jackknifing_keeps_the_copies_of_a_sentence_in_one_fold():
    lines = made_up_texts(0, 50, 6)
    folds = token_folds(ls.from_texts(lines + lines[::-1], input_format="tokens"), 5).reshape(
        2, 50, 6
    )
    assert folds[0, :, 0].tolist() == folds[1, ::-1, 5].tolist() == [k // 10 for k in range(50)]


def test_attachment_is_also_scored_on_unseen_cases():
    rows = [(*text.split(), "NV"[k % 2]) for k, text in enumerate(made_up_texts(0, 80, 4))]
    cases = pl.DataFrame(rows, ["verb", "noun", "prep", "noun2", "label"], orient="row")
    found = scores(ls.parsing.attach(cases[:40], cases, score=True))
    assert (
        found["accuracy_unseen"]
        == scores(ls.parsing.attach(cases[:40], cases[40:], score=True))["accuracy"]
    )
