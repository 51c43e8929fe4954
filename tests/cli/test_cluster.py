"""A real Dask scheduler and two workers on loopback give what a local run gives."""

import json
import shutil
import subprocess
import sys
import threading

import pytest
from polars.testing import assert_frame_equal

import dihedb
from dihedb.ingest import pipeline
from dihedb.parallel import Workers
from tests.processes import assert_same_tables, wait_until

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.extras

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    contact = tmp_path_factory.mktemp("dask") / "scheduler.json"
    shared = [*LOOPBACK, "--scheduler-file", contact]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    running = [subprocess.Popen([*DASK, *c, *shared], cwd=contact.parent) for c in commands]
    try:
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, running[1:]
    finally:
        for process in running:
            process.kill()
            process.wait()


def test_predictions_are_the_same(cluster):
    fasta = ">a\nMKTAYIAKQRQISFVKSHFSRQ\n>b\nGSHMLEDPVDAFQLGKVLNQ\n"
    assert_frame_equal(dihedb.predict(fasta, scheduler=cluster[0]), dihedb.predict(fasta))


def test_shared_data_reaches_workers_whole(cluster):
    with Workers(scheduler=cluster[0]) as workers:
        results = list(workers.run(lambda key, shared: shared[key], "ba", {"a": (1,), "b": [2]}))
    assert results == [("b", [2]), ("a", (1,))]


def test_ingest_and_training_give_the_same_tables_though_a_worker_dies(
    cluster, empty_db, sample, sample_file, tmp_path, monkeypatch
):
    address, workers = cluster
    monkeypatch.setattr(pipeline, "JOB_FILES", 4)
    empty_db.ingest(sample, scheduler=address)
    assert_same_tables(empty_db.path, sample_file)

    killed = threading.Event()

    def kill_midway(what, done, total):
        if 0 < done < total and "rain" in what:
            workers[0].kill()
            killed.set()

    local = dihedb.open(shutil.copy(sample_file, tmp_path / "local.duckdb"))
    local.train(["base", "head"])
    empty_db.train(["base", "head"], scheduler=address, on_progress=kill_midway)
    assert killed.is_set()
    assert_same_tables(empty_db.path, local.path)
