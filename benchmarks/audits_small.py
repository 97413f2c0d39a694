"""Audits in which reading the rows costs little: a small one, and one of 1,000 groups.

It gives the CPU time of whole processes, the least of three, beside that of imports alone.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

MODEL = """
dataset d {{ source "table.csv" label y favorable 1 protected g privileged "g0" }}
audit a on d {{ prediction s favorable > 0.5 {clauses} }}
"""
FOUR_FIFTHS = "require disparate_impact in 0.8..1.25"
# The rows, the groups and the clauses. Neither library has the odds ratio, so it imports neither.
AUDITS = {
    "1,000 rows, no metric of the backend": (1000, 2, "metrics odds_ratio"),
    "1,000 rows": (1000, 2, FOUR_FIFTHS),
    "200,000 rows in 1,000 groups": (200_000, 1000, FOUR_FIFTHS),
}
IMPORTS = ("pandas", "pandas, fairlearn.metrics", "pandas, aif360.metrics")


def cpu_seconds(*arguments: str | Path, tries: int = 3) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def once() -> float:
        start = used()
        done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True)
        # An audit that misses its requirement exits with 1.
        if done.returncode > 1 or b"Traceback" in done.stderr:
            raise RuntimeError(done.stderr.decode())
        return used() - start

    return min(once() for _ in range(tries))


def main() -> None:
    times = {f"`import {names}`": cpu_seconds("-c", f"import {names}") for names in IMPORTS}
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        model, out = Path(folder, "audit.fairml"), Path(folder, "out")
        for work, (rows, groups, clauses) in AUDITS.items():
            table = pd.DataFrame({"y": random.integers(2, size=rows), "s": random.random(rows)})
            table["g"] = [f"g{group}" for group in random.integers(groups, size=rows)]
            table.to_csv(model.with_name("table.csv"), index=False)
            model.write_text(MODEL.format(clauses=clauses), encoding="utf-8")
            for backend in ("aif360", "fairlearn"):
                command = ("-m", "fairml", "run", model, "--backend", backend, "-o", out)
                times[f"{work}, on {backend}"] = cpu_seconds(*command)
    print("| Work | CPU-seconds | Times `import pandas` |\n|---|---|---|")
    for work, seconds in times.items():
        print(f"| {work} | {seconds:.2f} | {seconds / times['`import pandas`']:.1f} |")


if __name__ == "__main__":
    main()
