"""Ctrl-C, a killed worker, a full disk and two runs at once lose nothing."""

import os
import signal
import subprocess
import sys
import time

import joblib
import psutil
import pytest
from support import fairml, planted_model

from fairml.errors import FairMLError
from fairml.fits.workers import workers
from fairml.runtime import Options

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

# A classifier that says when it has started, and then waits to be told.
STUCK = """
import os, pathlib, time
from sklearn.dummy import DummyClassifier

class Stuck(DummyClassifier):
    def fit(self, X, y):
        pathlib.Path(f"started-{os.getpid()}").touch()
        while not pathlib.Path("go on").exists():
            time.sleep(0.05)
        return super().fit(X, y)
"""


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".fairml.lock")
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def earlier(tmp_path, monkeypatch):
    """The files of a finished run."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.fairml").write_text(planted_model(tmp_path, "classifier LogisticRegression"))
    assert fairml("run", "m.fairml", "-b", "fairlearn").exit_code == 0
    return contents(tmp_path / "m_results")


@pytest.fixture
def stuck_run(earlier, tmp_path):
    """A run that is in the middle of a fit, and so is its worker."""
    (tmp_path / "stuck.py").write_text(STUCK)
    study = "classifier stuck.Stuck(constant = sweep [0, 1])"
    (tmp_path / "m.fairml").write_text(planted_model(tmp_path, study))
    run = subprocess.Popen(
        [sys.executable, "-m", "fairml", "run", "m.fairml", "-b", "fairlearn", "--jobs", "2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    deadline = time.monotonic() + 240
    while len(list(tmp_path.glob("started-*"))) < 2:
        assert run.poll() is None, run.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.05)
    run.family = psutil.Process(run.pid).children(recursive=True)
    yield run
    for process in filter(psutil.Process.is_running, run.family):
        process.kill()
    run.kill()


def ends_cleanly(run, folder, earlier):
    output = run.communicate(timeout=60)[0]
    _, alive = psutil.wait_procs(run.family, timeout=5)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
    assert "Traceback" not in output
    assert "from an earlier run" in output
    assert contents(folder / "m_results") == earlier
    return output


def test_a_second_run_is_refused_and_ctrl_c_ends_the_first(stuck_run, earlier, tmp_path):
    second = fairml("run", "m.fairml")
    assert (second.exit_code, "Another run" in second.output) == (2, True)
    os.killpg(stuck_run.pid, signal.SIGINT)
    assert "Interrupted" in ends_cleanly(stuck_run, tmp_path, earlier)
    assert stuck_run.returncode == 130


def test_a_killed_worker_ends_the_run_with_a_message(stuck_run, earlier, tmp_path):
    (worker,) = (p for p in stuck_run.family if (tmp_path / f"started-{p.pid}").exists())
    worker.kill()
    (tmp_path / "go on").touch()
    assert "worker process was killed" in ends_cleanly(stuck_run, tmp_path, earlier)
    assert stuck_run.returncode == 2


def test_a_killed_run_leaves_no_worker(stuck_run):
    stuck_run.kill()
    _, alive = psutil.wait_procs(stuck_run.family, timeout=30)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.parametrize(("least", "status"), [(0.1, 0), (0.9, 1)])
def test_a_closed_pipe_leaves_the_status_that_the_run_earned(tmp_path, least, status):
    model = planted_model(tmp_path, "").replace(
        "experiment hiring on people {",
        f"audit a on people {{ require disparate_impact in {least}..2",
    )
    (tmp_path / "m.fairml").write_text(model)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "fairml", "run", "m.fairml"]
    done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


def test_a_write_that_fails_halfway_keeps_the_earlier_results(earlier, tmp_path):
    import resource

    def nearly_full():
        # Room for the script and the small tables, but not for the report.
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

    (tmp_path / "m.fairml").write_text(planted_model(tmp_path, "classifier GaussianNB"))
    command = [sys.executable, "-B", "-m", "fairml", "run", "m.fairml", "-b", "fairlearn"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=nearly_full)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert "m_results" in done.stderr
    assert contents(tmp_path / "m_results") == earlier


def test_a_worker_that_dies_outside_a_fit_gets_the_same_message():
    # An audit hands its files to joblib itself.
    with pytest.raises(FairMLError, match="worker process was killed"), workers(Options(jobs=2)):
        joblib.Parallel()(joblib.delayed(os._exit)(1) for _ in range(2))
