"""The same tasks on a real Dask scheduler with two worker processes, on loopback."""

import os
import signal
import socket

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import planted_model, planted_table, run_model

import fairml
from fairml.errors import FairMLError

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.heavy

STUDY = """classifier RandomForestClassifier(n_estimators = 30, max_depth = sweep 2..7 step 1)
    mitigation Reweighing mitigation EqualizedOdds select max accuracy"""


@pytest.fixture
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as started:
        yield started


def numbers(results):
    return {name: results[name] for name in ("variants", "measures", "groups")}


def test_a_cluster_gives_the_local_results_also_when_a_worker_is_killed(cluster, tmp_path):
    model, address = planted_model(tmp_path, STUDY), cluster.scheduler_address
    local = numbers(run_model(model, tmp_path))
    assert numbers(run_model(model, tmp_path, scheduler=address)) == local
    assert cluster.scheduler.n_tasks > 0

    victim, killed = next(iter(cluster.workers.values())).pid, []

    def kill_midway(study, done, total):
        if done and not killed:
            os.kill(victim, signal.SIGKILL)
            killed.append(done < total)

    assert numbers(run_model(model, tmp_path, scheduler=address, progress=kill_midway)) == local
    assert killed == [True]


def test_a_model_and_the_searches_give_the_local_results_on_a_cluster(cluster):
    table = planted_table()
    prod = LogisticRegression().fit(table[["merit", "proxy"]], table["hired"])
    model = """dataset d { model prod label hired favorable "yes" protected sex privileged "male" }
        experiment e on d {
          prediction prod favorable > 0.5 classifier LogisticRegression
          mitigation auto mitigation DropFeatures(up_to = 1) mitigation ExponentiatedGradient
          require disparate_impact in 0.7..1.4 require accuracy >= baseline - 0.1
        }
        experiment networks on d {
          classifier NeuralNetwork(epochs = 2) mitigation LEACE mitigation FairBatch(epochs = 2)
        }"""
    given = {"data": {"d": table}, "models": {"prod": prod}}
    local = fairml.run(model, jobs=1, **given)
    assert local.failures == []
    there = fairml.run(model, scheduler=cluster.scheduler_address, **given)
    assert numbers(there.results) == numbers(local.results)
    assert there.selected.predict(table).equals(local.selected.predict(table))
    assert cluster.scheduler.n_tasks > 0


def test_the_files_of_an_audit_go_to_the_cluster(cluster, tmp_path):
    table = planted_table()
    for index, part in enumerate(np.array_split(np.arange(len(table)), 3)):
        table.iloc[part].to_csv(tmp_path / f"part{index}.csv", index=False)
    model = """dataset d { source "part*.csv" protected sex }
        audit a on d { prediction hired favorable "yes" }"""
    local = numbers(run_model(model, tmp_path))
    assert numbers(run_model(model, tmp_path, scheduler=cluster.scheduler_address)) == local
    assert cluster.scheduler.n_tasks > 0


def test_an_address_where_nothing_listens_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("fairml.fits.workers.CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(FairMLError, match="No Dask scheduler answers"):
            run_model(planted_model(tmp_path, STUDY), tmp_path, scheduler=address)
