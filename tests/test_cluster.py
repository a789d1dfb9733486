"""A real Dask scheduler and two worker processes, on loopback, give the local results."""

import json
import os
import signal
import sys
from functools import partial

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scale_support import assert_indexed, assert_same_corpus, write_documents

import lexiscope as ls
from lexiscope.runtime import cluster

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as workers,
        distributed.Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def nothing_is_left(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    yield
    assert not list(tmp_path.glob(".lexiscope-cluster-*"))


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    return write_documents(tmp_path_factory.mktemp("cluster") / "texts", 20, 30_000)


@pytest.fixture(scope="module")
def stored(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lexiscope.corpus.storage.LARGE_VOCABULARY", 0)
        return ls.index(texts, texts.parent / "c")


def tasks_of(client, call):
    before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    result = call()
    return result, client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) - before


def test_index(cli, client, texts, stored, tmp_path):
    line = "index", texts, "-o", "c", "--memory", "8M", "--scheduler", client.scheduler.address
    outcome, tasks = tasks_of(client, partial(cli, *line))
    assert outcome.status == 0 and tasks > 8
    assert_same_corpus(ls.read(tmp_path / "c"), stored)
    assert_indexed(tmp_path / "c")


@pytest.mark.parametrize(
    "analysis",
    [
        partial(ls.frequencies, n=2),
        partial(ls.frequencies, n=5, top=100),
        partial(ls.collocations, n=3, measure="log-likelihood"),
        partial(ls.collocations, window=3),
        partial(ls.collocations, node="w1"),
    ],
)
def test_counts(client, stored, analysis):
    for corpus in (stored, stored.where("document!=1903-text.txt")):
        table, tasks = tasks_of(client, partial(analysis, corpus, scheduler=client))
        assert tasks > 2
        assert_frame_equal(table, analysis(corpus), check_exact=True)


def test_annotation(client, tom):
    assert_same_corpus(ls.annotate(tom, scheduler=client), ls.annotate(tom))


@pytest.mark.parametrize("ending", ["jsonl", "parquet"])
def test_filter(cli, client, stored, tmp_path, ending):
    ls.lm.train(stored, order=3).save("m")
    table = stored.texts().str.split("\n\n").explode().to_frame("text").with_row_index()
    (table.write_ndjson if ending == "jsonl" else table.write_parquet)(f"in.{ending}")
    for name, more in (("here", []), ("there", ["--scheduler", client.scheduler.address])):
        line = "lm", "filter", "m", f"in.{ending}", "--max-perplexity", 40, "-o", f"{name}.{ending}"
        assert cli(*line, *more).status == 0
    read = pl.read_ndjson if ending == "jsonl" else pl.read_parquet
    assert 0 < read(f"there.{ending}").height < table.height
    assert_frame_equal(read(f"there.{ending}"), read(f"here.{ending}"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("job", ["index", "count"])
def test_a_worker_is_killed_midway(client, texts, stored, tmp_path, job):
    mark = tmp_path / "killed"

    class Killer(distributed.WorkerPlugin):
        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing"
            if self.started == 2 and not mark.exists():
                mark.write_text(json.dumps(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)

    client.wait_for_workers(2)
    client.register_plugin(Killer(), name="killer")
    try:
        if job == "index":
            assert_same_corpus(ls.index(texts, "c", scheduler=client), stored)
        else:
            table = ls.frequencies(stored, n=3, scheduler=client)
            assert_frame_equal(table, ls.frequencies(stored, n=3))
    finally:
        client.wait_for_workers(2)
        client.unregister_worker_plugin("killer")
    assert json.loads(mark.read_text()) not in client.run(os.getpid).values()


def test_a_workers_error_is_the_users(client, texts, write):
    bad = write("more/bad.txt.gz", b"\x1f\x8b\x08 damaged")
    with pytest.raises(ls.InputError, match=r"bad\.txt\.gz: it is damaged"):
        ls.index([texts, bad], "c", on_error="stop", scheduler=client)


def test_what_a_killed_run_left_is_removed(client, stored, write):
    left = write(".lexiscope-cluster-old/lock", "").parent
    ls.frequencies(stored, scheduler=client)
    assert not left.exists()


def test_a_scheduler_that_has_stopped(stored, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 0.3)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty:
        address = empty.scheduler_address
        with pytest.raises(ls.InputError, match="cannot use the Dask scheduler"):
            ls.frequencies(stored, scheduler=address)
    with pytest.raises(ls.InputError, match="cannot use the Dask scheduler"):
        ls.frequencies(stored, scheduler=address)
