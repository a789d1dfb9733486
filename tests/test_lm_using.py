import gzip
import json
import math
from collections import Counter

import numpy as np
import polars as pl
import pytest
from support import arpa_entries, distribution, trained, zipfian_lines

import lexiscope as ls

LINES = zipfian_lines(0)


@pytest.fixture(scope="module")
def model():
    return trained(LINES, order=3)


def test_every_way_of_scoring_agrees(model):
    lines = [*zipfian_lines(1, 30, 90), "w1\nw2 w3"]
    by_document = model.score(lines, per="document")
    assert by_document.equals(
        model.score(ls.from_texts(lines, input_format="tokens"), per="document")
    )
    expected = pytest.approx(by_document["log10_probability"].to_list(), abs=1e-4)
    assert [model.log10_probability(line) for line in lines] == expected
    for per in ("sentence", "token"):
        table = model.score(lines, per=per).group_by("document", maintain_order=True)
        table = table.agg(pl.col("log10_probability").sum())
        assert table["log10_probability"].to_list() == expected
    for line in lines[:-1]:
        state, total = model.begin(), 0
        for word in [*line.split(), "</s>"]:
            log10, state = model.advance(state, word)
            total += log10
            assert len(state) <= 2
        assert total == pytest.approx(model.log10_probability(line.split()), abs=1e-4)
    row, tokens = model.evaluate(lines).row(0, named=True), model.score(lines, per="token")
    assert row["perplexity"] == pytest.approx(2 ** tokens["surprisal_bits"].mean())
    known = tokens.filter(~pl.col("unknown"))
    assert row["perplexity_known"] == pytest.approx(10 ** -known["log10_probability"].mean())


def test_long_text_is_scored_as_its_parts_are(model):
    line = " ".join(LINES * 100)
    tokens = model.score([line], per="token")["log10_probability"].to_numpy()[2:-1]
    period = len(" ".join(LINES).split())
    assert np.array_equal(tokens[period:], tokens[:-period])
    assert model.log10_probability(line) == pytest.approx(
        model.evaluate([line])["log10_probability"][0]
    )


def test_polars_columns(model):
    table = pl.DataFrame({"text": ["w0 w1", None, "", "zzz"]})
    expected = [model.evaluate(["w0 w1"])[0, 0], None, None, model.evaluate(["zzz"])[0, 0]]
    assert model.perplexity(table["text"]).to_list() == expected
    lazy = table.lazy().with_columns(model.perplexity(pl.col("text")))
    assert lazy.collect(engine="streaming")["perplexity"].to_list() == expected


def test_predict_and_rank():
    model = ls.lm.train(["The red fox ran.", "The red hen ran.", "The red fox hid."], order=3)
    assert model.predict("The red", top=2)["word"].to_list() == ["fox", "hen"]
    assert model.predict("The red", prefix="h")["word"].to_list() == ["hen", "hid"]
    assert model.predict("The red fox hid. The")["word"][0] == "red"
    ranked = model.rank(["red The ran fox.", "The red fox ran."])
    assert ranked["text"][0] == "The red fox ran." and ranked["share"].sum() == pytest.approx(1)
    assert model.generate("The", temperature=0)["text"][0] in (
        "The red fox ran.",
        "The red fox hid.",
    )


@pytest.mark.parametrize(("temperature", "top_k"), [(1, None), (0.5, None), (2, 3)])
def test_generation_follows_the_distribution(model, temperature, top_k):
    options = {"count": 3000, "max_tokens": 1, "temperature": temperature, "top_k": top_k}
    drawn = Counter(model.generate("w0", **options)["text"])
    likeliest = model.predict("w0", top=top_k or 999).select("word", "probability").rows()
    weights = {f"w0 {word}".removesuffix(" </s>"): p ** (1 / temperature) for word, p in likeliest}
    assert drawn.keys() <= weights.keys()
    for text, weight in weights.items():
        assert drawn[text] / 3000 == pytest.approx(weight / sum(weights.values()), abs=0.03)
    first, again, other = (model.generate(count=5, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


def test_compare_gives_each_models_own_perplexity():
    test = zipfian_lines(1, 200, 70)
    table = ls.lm.compare(LINES, test=test, smoothing=["kn", "laplace", "mle"], order=[1, 3])
    assert table["perplexity_known"].is_sorted() and table["ratio"][0] == 1
    for row in table.to_dicts():
        own = ls.lm.train(LINES, order=row["order"], smoothing=row["smoothing"]).evaluate(test)
        assert row["perplexity_known"] == pytest.approx(own["perplexity_known"][0])
        if math.isfinite(row["perplexity_known"]):
            assert row["low"] < row["perplexity_known"] < row["high"]
            assert row["ratio_low"] <= row["ratio"] <= row["ratio_high"]
    assert ls.lm.compare(LINES, order=[2], smoothing=["katz"])["unknown_rate"][0] < 0.2


def test_the_model_that_knows_less_does_not_win():
    table = ls.lm.compare(["b c d"], models={"less": trained(["a"]), "more": trained(["a b c d"])})
    assert table.select("model", "unknown_rate").rows() == [("more", 0), ("less", 0.75)]


def test_mix(tmp_path):
    parts = [trained(LINES, order=3), trained(zipfian_lines(2, 200, 90), order=2, smoothing="katz")]
    mixed = ls.lm.mix(parts, weights=[3, 1])
    mixed.save(tmp_path / "m.arpa")
    known = set.intersection(*(set(part.vocabulary.words) for part in parts))
    for context in ("", "w0", "w1 w0", "w70", "zzz w2"):
        found, each = distribution(mixed, context), [distribution(p, context) for p in parts]
        assert sum(found.values()) == pytest.approx(1, abs=1e-5)
        stored = mixed.predict(context, top=0).filter(
            pl.col("order") == min(len(context.split()) + 2, 3)
        )
        for word in known.intersection(stored["word"]):
            assert found[word] == pytest.approx(
                0.75 * each[0][word] + 0.25 * each[1][word], rel=1e-4
            )
    theirs = pytest.importorskip("kenlm").Model(str(tmp_path / "m.arpa"))
    assert theirs.score("w0 w70 w1") == pytest.approx(mixed.log10_probability("w0 w70 w1"))


def test_mix_tunes_its_weights():
    parts = [trained([f"{letter} " * 50] * 20, order=1) for letter in "ab"]
    mixed = ls.lm.mix(parts, dev=["a " * 300 + "b " * 100])
    assert mixed.settings["weights"] == pytest.approx([0.75, 0.25], abs=0.01)
    with pytest.raises(ls.InputError, match="fold_case"):
        ls.lm.mix([parts[0], trained(["a"], fold_case=True)])


def test_prune_to_a_size(tmp_path):
    full = trained(zipfian_lines(0, 2000), order=4)
    small = ls.lm.prune(full, size=500)
    assert 480 <= small.info()["ngrams"].sum() <= 500
    for context in ("", "w0", "w1 w0 w0", "w9 zzz"):
        assert sum(distribution(small, context).values()) == pytest.approx(1, abs=1e-5)
    small.save(tmp_path / "m.arpa")
    grams = [gram.split() for gram in arpa_entries(tmp_path / "m.arpa")]
    assert all(gram[1:] in grams and gram[:-1] in grams for gram in grams if len(gram) > 1)
    assert ls.lm.prune(full, threshold=0).info().equals(full.info())
    with pytest.raises(ls.ParameterError, match="at least"):
        ls.lm.prune(full, size=5)


def test_prune_drops_by_relative_entropy(tmp_path):
    """Against the divergence summed over the whole vocabulary, one bigram at a time."""
    full, threshold = trained(zipfian_lines(3, 100, 12), order=2), 3e-4
    ls.lm.prune(full, threshold=threshold).save(tmp_path / "m.arpa")
    kept = {gram for gram in arpa_entries(tmp_path / "m.arpa") if " " in gram}
    unigrams, expected = distribution(full, "zzz"), set()
    for history in unigrams.keys() - {"</s>"} | {"<s>"}:
        table = full.predict(history, top=0)
        p = dict(table.select("word", "probability").rows())
        stored = set(table.filter(pl.col("order") == 2)["word"])
        for word in stored:
            rest = p.keys() - stored | {word}
            weight = sum(p[w] for w in rest) / sum(unigrams[w] for w in rest)
            divergence = sum(p[w] * math.log(p[w] / (weight * unigrams[w])) for w in rest)
            if math.expm1(unigrams.get(history, unigrams["</s>"]) * divergence) >= threshold:
                expected.add(f"{history} {word}")
    assert kept == expected and 5 < len(kept) < full.info()["ngrams"][1] - 5


RECORDS = [
    '{"id": 1, "text": "w0 w0", "n": 1.10, "big": 12345678901234567890, "é": {"a": [1]}}',
    '{"text":"zzz yyy \\ud83d","id":"x" }',
    "{}",
    '{"id": 4, "text": "w0\\nw1"}',
]


def test_filter_json_lines_keeps_every_other_byte(model, write, tmp_path):
    source = write("in.jsonl.gz", gzip.compress("\r\n\n".join(RECORDS).encode()))
    assert ls.lm.filter(model, source, tmp_path / "all.jsonl").row(0) == (4, 4, 1)
    lines = (tmp_path / "all.jsonl").read_text("utf-8").splitlines()
    assert all(a.startswith(b[:-1].rstrip()) for a, b in zip(lines, RECORDS, strict=True))
    expected = model.perplexity(["w0 w0", "zzz yyy \ufffd", "", "w0\nw1"]).to_list()
    assert [json.loads(line)["perplexity"] for line in lines] == expected
    ls.lm.filter(model, source, tmp_path / "some.jsonl.gz", max_perplexity=expected[1] - 1)
    assert pl.read_ndjson(tmp_path / "some.jsonl.gz")["id"].to_list() == [1, 4]
    with pytest.raises(ls.InputError, match="--field"):
        ls.lm.filter(model, tmp_path / "all.jsonl", tmp_path / "again.jsonl")


@pytest.mark.parametrize(
    "bad", ['{"text": "w0"', "[1]", '{"text": {"a": 1}}', '{"text": "a"} {"text": "b"}']
)
def test_filter_names_a_bad_line_and_leaves_no_output(model, write, tmp_path, bad):
    source = write("in.jsonl", '{"text": "w0 w1 w2"}\n' * 70_000 + bad + "\n")
    with pytest.raises(ls.InputError, match="line 70,001"):
        ls.lm.filter(model, source, tmp_path / "out.jsonl")
    assert list(tmp_path.iterdir()) == [source]


def test_filter_parquet_and_lines_by_difference(model, write, tmp_path):
    general, texts = trained(["x y z"] * 9 + ["w0"], order=2), ["w0 w1", "x y z", None] * 4000
    table = pl.DataFrame({"body": texts, "id": range(len(texts)), "tags": [["a"]] * len(texts)})
    table.write_parquet(tmp_path / "in.parquet")
    options = {"against": general, "max_difference": 0}
    ls.lm.filter(model, tmp_path / "in.parquet", tmp_path / "out.parquet", **options)
    kept = pl.read_parquet(tmp_path / "out.parquet")
    assert kept.drop("cross_entropy_difference_bits").equals(table.gather_every(3))
    bits = [m.evaluate(["w0 w1"])["cross_entropy_bits"][0] for m in (model, general)]
    assert kept[0, -1] == pytest.approx(bits[0] - bits[1])
    ls.lm.filter(
        model, write("in.txt", " w0 w1\r\nx y z\n\nw0 w1"), tmp_path / "out.txt", **options
    )
    assert (tmp_path / "out.txt").read_bytes() == b" w0 w1\r\nw0 w1"


def test_commands(cli, write, model):
    text, tokens, as_json = (
        write("t.txt", "\n".join(LINES)),
        ("--input-format", "tokens"),
        ("--format", "json"),
    )
    assert cli("lm", "train", text, *tokens, "--order", 3, "-o", "m.arpa.gz").status == 0
    assert cli("lm", "convert", "m.arpa.gz", "-o", "m").status == 0
    assert cli("lm", "eval", "m", text, *as_json).rows == [
        pytest.approx(model.evaluate(LINES).row(0, named=True))
    ]
    assert [row["text"] for row in cli("lm", "score", "m", text, *as_json).rows] == LINES
    assert [r["word"] for r in cli("lm", "predict", "m", "w0", *as_json).rows] == model.predict(
        "w0"
    )["word"].to_list()
    assert (
        cli("lm", "generate", "m", "--count", 2).out.splitlines()
        == model.generate(count=2)["text"].to_list()
    )
    assert cli("lm", "rank", "m", "w9 w9", "w0", *as_json).rows[0]["text"] == "w0"
    assert cli("lm", "filter", "m", text).out.split("\n")[0].endswith("\t" + LINES[0])
    assert cli("lm", "prune", "m", "--size", 200, "-o", "p").status == 0
    assert sum(row["ngrams"] for row in cli("lm", "info", "p", *as_json).rows) <= 200
    assert "Weights: " in cli("lm", "mix", "m", "p", "--dev", text, "-o", "x.arpa").err
    ranked = cli("lm", "compare", text, "--model", "p", "--model", "m", "--plot", "c.svg", *as_json)
    assert [row["model"] for row in ranked.rows] == ["m", "p"]
    assert (
        len(
            cli(
                "lm", "compare", text, *tokens, "--order", "1,2", "--smoothing", "kn", *as_json
            ).rows
        )
        == 2
    )
    assert len(cli("lm", "adjusted-counts", text, *tokens, "--plot", "a.svg", *as_json).rows) == 10
    assert cli("lm", "eval", text, text).status == cli("lm", "eval", "nope", text).status == 1
    assert cli("lm", "train", text, "--cache", "-o", "c.arpa").status == 2
