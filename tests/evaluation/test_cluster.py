import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster

from speakerver.evaluation import extraction, runner
from speakerver.lists import protocol
from speakerver.packs import archive
from speakerver.util.workers import Workers


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        yield cluster


def test_a_pack_built_on_a_cluster_is_the_same_pack(cli, cluster, corpus, filterbank_pack, tmp_path):
    cli(
        "background",
        "build",
        corpus,
        "-o",
        tmp_path / "built.pack",
        "--front-end",
        "filterbank",
        "--cluster",
        cluster.scheduler_address,
    )
    assert archive.load(tmp_path / "built.pack").id == archive.load(filterbank_pack).id


def test_a_worker_killed_midway_changes_no_score(cluster, pack, corpus, monkeypatch):
    monkeypatch.setattr(extraction, "RECORDINGS_PER_BATCH", 2)
    plan, killed = protocol.from_folder(corpus), []
    with Client(cluster, set_as_default=False) as client:
        victim = next(iter(client.run(os.getpid).values()))

    def kill_one(stage, done, total):
        if done == 5 and not killed:
            os.kill(victim, signal.SIGKILL)
            killed.append(victim)

    scores = runner.run(
        pack, plan, runner.Settings(workers=Workers(cluster=cluster.scheduler_address), progress=kill_one)
    ).scores
    assert killed
    np.testing.assert_array_equal(scores, runner.run(pack, plan, runner.Settings(workers=Workers(1))).scores)
