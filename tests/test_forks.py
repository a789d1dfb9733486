"""Calls in other processes. Each test forks a fresh interpreter, and gives every call a limit."""

import json
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from support import trained, zipfian_lines

import lexiscope as ls

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")

PRELUDE = '''
import json, os, pickle, signal, traceback

def forked(work, seconds=100):
    """What `work` gives in a forked process, or its error, or "hung"."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        signal.alarm(seconds)
        try:
            result = pickle.dumps(work())
        except BaseException as error:
            result = pickle.dumps(f"{type(error).__name__}: {error} {traceback.format_exc()[-1500:]}")
        with open(writing, "wb") as file:
            file.write(result)
        os._exit(0)
    os.close(writing)
    with open(reading, "rb") as file:
        result = file.read()
    os.waitpid(child, 0)
    return pickle.loads(result) if result else "hung"
'''


def run(script, folder, **environment):
    """What a script prints as JSON."""
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(script)],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parent), **environment},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


SCORING = """
import pandas, pyarrow, polars as pl, lexiscope as ls
from support import zipfian_lines

odd = ["Don’t ﬁnd İzmir, cafe\\u0301 or café!", "我们在北京。", "<s> w1 </s>\\n\\nW2 <s> a\\0b", ""]
lines = zipfian_lines(0) + odd
texts = zipfian_lines(1, 40) + odd + [None]
many = ["w1 w2 W3 é’ " * 20] * 9000  # several blocks
column = pl.concat([pl.Series(texts)] * 3, rechunk=False)
others = [pandas.Series(texts), pyarrow.array(texts), column, column.cast(pl.Categorical)]

def scores(model):
    found = [model.score(t, per=per) for t in (texts, odd[0]) for per in ("document", "sentence", "token")]
    found += [model.score({"a": "w1", "b": odd[0]}), model.rank(["w9 w8", "w1 w2", odd[0]])]
    found += [model.predict("w1", prefix="w"), model.generate("w1", max_tokens=5), model.info()]
    if model.is_distribution:
        found += [model.evaluate(t) for t in (texts, "w1 w2", many)]
        found += [model.perplexity(t).to_frame() for t in (texts, "w1", [], many, *others)]
    found = [table.rows() for table in pickle.loads(pickle.dumps(found))]
    if hasattr(model, "advance"):
        found += [model.log10_probability(t) for t in [*odd, "w1 w2", ["W1", ","]]]
        found.append(model.advance(model.begin(), "É"))
    return found

wrong = []
for k, options in enumerate([
    {"input_format": "tokens"}, {"fold_case": True, "drop_punctuation": True}, {"unit": "characters"},
    {"token_pattern": r"\\w+", "smoothing": "stupid-backoff"}, {"cache": True, "classes": 4, "dev": lines},
]):
    model = ls.lm.train(lines, order=3, **options)
    model.save(f"{k}.lm")
    ways = {"trained": lambda: model, "loaded in the child": lambda: ls.lm.load(f"{k}.lm")}
    loaded, pickled = ls.lm.load(f"{k}.lm"), pickle.dumps(model)
    ways |= {"loaded": lambda: loaded, "pickled": lambda: pickle.loads(pickled)}
    if k < 2:
        model.save(f"{k}.arpa")
        ways["ARPA"] = lambda: ls.lm.load(f"{k}.arpa")
    if k == 0:
        ways["prepared"] = lambda: ls.lm.load("0.arpa", prepare="upper,split")
    scores(pickle.loads(pickled))  # compiles the kernels, and leaves the others unused
    children = {name: forked(lambda: scores(get())) for name, get in ways.items()}
    wrong += [(k, name, str(children[name])[:2000]) for name, get in ways.items()
              if children[name] != scores(get())]
tokens = lambda: model.score(many, per="token")["log10_probability"].to_list()[-999:]
wrong += [] if forked(tokens) == tokens() else ["many"]
print(json.dumps(wrong))
"""


def test_every_way_of_scoring_gives_the_parents_numbers(tmp_path):
    assert run(SCORING, tmp_path, POLARS_MAX_THREADS="8", LEXISCOPE_THREADS="2") == []


def test_a_forked_pool_scores_and_passes_on_the_remedy(tmp_path):
    script = """
        import multiprocessing, lexiscope as ls
        texts = ["The owl sat.", "A cat sat.", "Owls?"]
        ls.lm.train(texts, order=2, fold_case=True).save("m.lm")
        model, corpus = ls.lm.load("m.lm"), ls.from_texts(texts)
        here = model.perplexity(texts).to_list()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            there = [p.item() for p in pool.map_async(model.perplexity, texts).get(100)]
            try:
                pool.map_async(ls.frequencies, [corpus]).get(100)
            except ls.LexiscopeError as error:
                print(json.dumps([here, there, str(error)]))
    """
    here, there, message = run(script, tmp_path)
    assert here == there
    assert "'spawn'" in message
    assert "'forkserver'" in message


def test_what_ran_before_the_fork_decides(tmp_path):
    script = """
        import polars as pl
        def count():
            import lexiscope as ls
            return ls.frequencies(ls.from_texts(["a b a"]))["count"].to_list()
        def own_then_count():
            pl.DataFrame({"a": [1, 1]}).group_by("a").len()
            return count()
        def unwatched():
            return count() and pl.DataFrame.select is select
        select = pl.DataFrame.select
        found = [forked(count), forked(own_then_count), forked(unwatched)]
        found.append(forked(lambda: count() and forked(count)))
        pl.DataFrame({"a": [1, 1]}).group_by("a").len()
        found.append(forked(count))  # the user's Polars, and our import after the fork
        import lexiscope
        found += [forked(count), forked(lambda: pl.Series([1, 2]).sum()), count()]
        print(json.dumps([str(result).split(":")[0] for result in found]))
    """
    works, refused = "[2, 1]", "ForkError"
    assert run(script, tmp_path) == [works, works, "True", refused, refused, refused, "3", works]


def test_locks_that_another_thread_held_are_free(tmp_path):
    script = """
        import threading, time, lexiscope as ls
        from numba.core.compiler_lock import global_compiler_lock
        from lexiscope.lm.vocabulary import Vocabulary
        from lexiscope.text import custom
        model = ls.lm.train(["a b", "b c"], order=2, token_pattern="[a-z]")
        held, done = threading.Event(), threading.Event()
        def hold():
            with custom._one_at_a_time, getattr(Vocabulary.arrays, "lock", threading.Lock()):
                with global_compiler_lock:
                    held.set()
                    time.sleep(0.3)
                done.wait()
        threading.Thread(target=hold).start()
        held.wait()
        there = forked(lambda: model.perplexity(["a b c"]).item())
        done.set()
        print(json.dumps([there, model.perplexity(["a b c"]).item()]))
    """
    there, here = run(script, tmp_path)
    assert there == here


def test_other_calls_work_or_give_the_remedy(tmp_path):
    script = """
        from pathlib import Path
        import io, lexiscope as ls
        Path("a.txt").write_text("The owl saw the cat. The cat left.")
        corpus = ls.read("a.txt")
        corpus.save("a.lsx")
        model, table = ls.lm.train(corpus, order=2), ls.frequencies(corpus)
        ls.compress("a.txt", "a.lxz")
        calls = '''ls.read("a.txt"); ls.read("a.lsx").texts(); ls.concordance(corpus, "cat")
            ls.collocations(corpus); corpus.save("b.lsx"); ls.write_table(table, "t.csv")
            ls.lm.train(corpus); model.evaluate(Path("a.txt")); model.score(corpus)
            ls.lm.filter(model, "a.txt", "b.txt"); ls.plots.frequencies(table).to_dict()
            ls.decompress("a.lxz", "back.txt")'''.replace("\\n", ";").split(";")
        print(json.dumps([str(forked(lambda: eval(call.strip()))) for call in calls]))
    """
    *refused, worked = run(script, tmp_path)
    assert [result.split(":")[0] for result in refused] == ["ForkError"] * 11
    assert worked == "None"
    assert (tmp_path / "back.txt").read_text() == (tmp_path / "a.txt").read_text()
    assert not {"b.txt", "t.csv"} & {path.name for path in tmp_path.iterdir()}


def test_models_go_to_spawned_processes(tmp_path):
    lines = zipfian_lines(0)
    trained(lines, order=3).save(tmp_path / "m.lm")
    trained(lines, order=3).save(tmp_path / "m.arpa")
    shutil.copytree(tmp_path / "m.lm", tmp_path / "gone.lm")
    models = [
        ls.lm.load(tmp_path / name, prepare="lower") for name in ("m.lm", "m.arpa", "gone.lm")
    ]
    models.append(ls.lm.train(lines, order=2, cache=True, dev=lines))
    shutil.rmtree(tmp_path / "gone.lm")
    texts = pl.Series(["W1 w2", "w3"])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for model in models:
            assert pool.submit(model.perplexity, texts).result(200).equals(model.perplexity(texts))
    assert len(pickle.dumps(models[0])) < 500


def test_use_does_not_change_a_pickle():
    model = trained(zipfian_lines(0), order=3, fold_case=True)
    before = pickle.dumps(model)
    model.perplexity(["w1 w2"]), model.log10_probability("w1"), model.predict()
    assert pickle.dumps(model) == before
    assert len(before) < 1.2 * sum(
        a.nbytes for a in (*model.ngrams.arrays, *model.vocabulary.arrays)
    )
