"""Language models beside KenLM."""

import json
import re
import subprocess

import kenlm

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import (
    LEXISCOPE,
    command,
    megabytes,
    race,
    scratch,
    seconds,
    size_of,
    versus,
)

TOKENS = "--input-format", "tokens"


def lmplz(text, arpa, order=5, *options):
    line = "-o", order, "-S", "1G", "-T", arpa.parent, "--text", text, "--arpa", arpa, *options
    return command(inputs.built("lmplz"), *line, runs=2)


def quiet_kenlm(path):
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    return kenlm.Model(str(path), config)


def training():
    texts = {"GCIDE": inputs.gcide_lines(), "Brown": inputs.brown_split()[0]}
    for name, text in texts.items():
        with scratch() as folder:
            estimating = lmplz(text, folder / "k.arpa")
            building = command(
                inputs.built("build_binary"), folder / "k.arpa", folder / "k.bin", runs=2
            )
            ready = (
                estimating.seconds + building.seconds,
                max(estimating.peak_bytes, building.peak_bytes),
            )
            jobs = {
                "text to ARPA": ("o.arpa", "k.arpa", "`lmplz -S 1G`", estimating, 2),
                "text to a model": ("o.lm", "k.bin", "That, and `build_binary`", ready, 4),
            }
            for job, (own, other, peer, (time, peak), aim) in jobs.items():
                ours = command(LEXISCOPE, "lm", "train", text, *TOKENS, "-o", folder / own, runs=3)
                yield {
                    **versus(
                        f"{name}, {job}", ours.seconds, peer, time, aim if name == "GCIDE" else None
                    ),
                    "Peak memory": f"{megabytes(ours.peak_bytes)} / {megabytes(peak)}",
                    "Size": " / ".join(megabytes(size_of(folder / file)) for file in (own, other)),
                }


def lines_of(path):
    return [line for line in path.read_text("utf-8").split("\n") if line.strip()]


def scoring():
    train, test = inputs.brown_split()
    gcide = lines_of(inputs.gcide_lines())
    novels = ls.read(inputs.NOVELS).texts().str.join("\n").item()
    unseen = [line for line in novels.splitlines() if line.strip()] * 4
    cases = {
        "GCIDE": (inputs.gcide_lines(), {"its own text": gcide, "the novels four times": unseen}),
        "Brown": (train, {"its own text five times": lines_of(train) * 5, "GCIDE": gcide}),
    }
    for name, (text, samples) in cases.items():
        with scratch() as folder:
            lmplz(text, folder / "k.arpa")
            yield from scoring_rows(name, folder, samples, lines_of(test))


def scoring_rows(name, folder, samples, sentences):
    arpa = folder / "k.arpa"
    ours, theirs = race(lambda: ls.lm.load(arpa), lambda: quiet_kenlm(arpa), runs=1, budget=20)
    yield versus(f"{name}: load `lmplz`'s ARPA file", ours, "KenLM", theirs, 1)
    ls.lm.convert(arpa, folder / "o.lm")
    model, peer = ls.lm.load(folder / "o.lm"), quiet_kenlm(arpa)
    for sample, lines in samples.items():
        ours, theirs = race(
            lambda lines=lines: model.score(lines, per="document"),
            lambda lines=lines: list(map(peer.score, lines)),
            runs=2,
        )
        tokens = model.evaluate(lines)["tokens"].item()
        yield versus(
            f"{name}: score {sample}, {tokens / 1e6:.1f}M tokens", ours, "KenLM", theirs, 2
        )
    calls = (lambda f=f: list(map(f, sentences)) for f in (model.log10_probability, peer.score))
    ours, theirs = (time / len(sentences) for time in race(*calls))
    yield versus(f"{name}: one sentence a call", ours, "KenLM", theirs, 0.33)


def prediction():
    train, test = inputs.brown_split()
    model = ls.lm.train(ls.read(train, input_format="tokens"))
    contexts = [" ".join(line.split()[:4]) for line in lines_of(test)[:300]]
    [taken] = race(lambda: [model.predict(context) for context in contexts])
    yield {"Job": "Predict the ten best next words", "Time": seconds(taken / len(contexts))}
    words = sum(len(text.split()) + 1 for text in model.generate(count=30)["text"])
    [taken] = race(lambda: model.generate(count=30))
    yield {"Job": "Generate one word", "Time": seconds(taken / words)}
    with scratch() as folder:
        model.save(folder / "m")
        yield {
            "Job": "Open the stored model",
            "Time": seconds(*race(lambda: ls.lm.load(folder / "m"))),
        }
        with (folder / "in.jsonl").open("w") as file:
            for k, text in enumerate(inputs.gcide().read_text("utf-8").split("\n\n") * 10):
                print(json.dumps({"id": k, "text": text}), file=file)
        files = folder / "m", folder / "in.jsonl", "-o", folder / "out.jsonl"
        usage = command(LEXISCOPE, "lm", "filter", *files, runs=1)
        job = f"`lm filter`, whole command, {megabytes(size_of(files[1]))} of JSON Lines"
        yield {"Job": job, "Time": f"{seconds(usage.seconds)}, in {megabytes(usage.peak_bytes)}"}


def kenlm_perplexities(arpa, text):
    with text.open("rb") as lines:
        line = inputs.built("query"), "-v", "summary", arpa
        output = subprocess.run(
            line, stdin=lines, capture_output=True, text=True, check=True
        ).stdout
    return [float(value) for value in re.findall(r"Perplexity \w+ OOVs:\s+(\S+)", output)]


def perplexity():
    def row(job, model, arpa, texts, lines):
        ours, theirs = model.evaluate(texts).row(0)[:2], kenlm_perplexities(arpa, lines)
        return {
            "Model": job,
            "Perplexity": f"{ours[0]:.3f}",
            "KenLM's": f"{theirs[0]:.3f}",
            "Without unknown words": f"{ours[1]:.3f}",
            "KenLM's, likewise": f"{theirs[1]:.3f}",
        }

    train, test = inputs.brown_split()
    with scratch() as folder:
        arpa = folder / "k.arpa"
        for name, text in {"Brown": train, "GCIDE": inputs.gcide_lines()}.items():
            corpus = ls.read(text, input_format="tokens")
            for order, prune in ((3, ()), (5, ()), (5, (0, 1, 1, 2))):
                lmplz(text, arpa, order, *(["--prune", *prune] if prune else []))
                job = f"{name}, order {order}" + ", pruned 0 1 1 2" * bool(prune)
                yield row(job, ls.lm.train(corpus, order=order, prune=prune), arpa, test, test)

        documents = inputs.brown_documents()
        held_out = documents[9::10]
        del documents[9::10]
        (folder / "train").write_text("".join(documents))
        (folder / "test").write_text("".join(held_out))
        lmplz(folder / "train", arpa)
        model = ls.lm.train(
            ls.from_texts(documents, input_format="tokens"), cache=True, classes=128
        )
        job = "Brown less every tenth document, `--cache --classes 128`"
        yield row(job, model, arpa, held_out, folder / "test")


TABLES = {
    "lm training": training,
    "lm scoring": scoring,
    "lm prediction": prediction,
    "lm perplexity": perplexity,
}
