import json
import socket
import threading
import time

import psutil
import pytest
from distributed import LocalCluster
from PIL import Image
from shapes import star

from midrib.base import parallel
from midrib.base.errors import ClusterError


@pytest.fixture(scope="module")
def cluster():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_results_equal_the_local_ones(run, tmp_path, cluster, labelled, rods):
    remote = "--scheduler", cluster.scheduler_address
    command = "detect", *sorted(labelled.glob("photos/*"))[:3], "--format", "json", "-o"
    assert (
        run(*command, tmp_path / "here").status
        == run(*command, tmp_path / "there", *remote).status
        == 0
    )
    assert contents(tmp_path / "here") == contents(tmp_path / "there")
    here, there = (
        json.loads(run("evaluate", rods, "--json", *where).out) for where in ((), remote)
    )
    assert here == there


def test_a_killed_worker_loses_nothing(run, tmp_path, cluster):
    (tmp_path / "in").mkdir()
    for number in range(60):
        Image.fromarray(star(2, number % 3)).save(tmp_path / f"in/{number}.png")
    done_at_kill = []

    def kill_one():
        deadline = time.monotonic() + 60
        while len(done := list(tmp_path.glob("there/*.csv"))) < 5 and time.monotonic() < deadline:
            time.sleep(0.005)
        psutil.Process(cluster.workers[0].pid).kill()
        done_at_kill.append(len(done))

    killer = threading.Thread(target=kill_one)
    killer.start()
    command = "skeletonize", tmp_path / "in", "--format", "csv", "-o"
    assert run(*command, tmp_path / "there", "--scheduler", cluster.scheduler_address).status == 0
    killer.join()
    run(*command, tmp_path / "here")
    assert done_at_kill[0] < 60
    assert contents(tmp_path / "here") == contents(tmp_path / "there")


def test_a_path_that_workers_cannot_see(tmp_path, cluster):
    pool = parallel.Pool(scheduler=cluster.scheduler_address)
    with pytest.raises(ClusterError, match=r"elsewhere: the worker .* cannot see"):
        list(pool.map(abs, [1], "", [tmp_path / "elsewhere"]))


def test_a_scheduler_that_cannot_be_reached(run, tmp_path, labelled, monkeypatch):
    monkeypatch.setattr(parallel, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        status, _, err = run(
            "skeletonize", labelled / "masks", "-o", tmp_path, "--scheduler", address
        )
    assert status == 1
    assert f"{address}: no Dask scheduler answers" in err


def test_only_a_few_tasks_are_in_flight(cluster):
    class Counted(list):
        taken = 0

        def __iter__(self):
            for self.taken, item in enumerate(super().__iter__(), 1):
                yield item

    items = Counted(range(-1, -500, -1))
    results = parallel.Pool(scheduler=cluster.scheduler_address).map(abs, items, "")
    assert next(results) == 1
    assert items.taken <= 16
    results.close()
