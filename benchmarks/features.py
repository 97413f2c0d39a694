"""CPU time of whole jobs on the example data, from each interface, at two sizes."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from audits_small import cpu_seconds

DATASET = """
dataset loans {{
  source "loans.csv" label decision favorable "approved" drop applicant_id
  protected sex privileged "male" protected age privileged >= 25
}}
{}
"""
FAIR = "require disparate_impact in 0.8..1.25 select max accuracy"
TRAIN = "experiment e on loans { protect sex classifier LogisticRegression"
STUDIES = {
    "Audit with `controls`": "audit a on loans { controls credit_score, amount, housing }",
    "`auto` on a `prediction`": "experiment e on loans { prediction credit_score favorable >= 650 "
    f"mitigation auto {FAIR} }}",
    "`GapDrivers`": f"{TRAIN} analyze GapDrivers }}",
    "`auto` without the group": f"{TRAIN} mitigation auto {FAIR} forbid protected at decision }}",
}
SIZES = (10_000, 100_000)
FROM_PYTHON = "import sys, fairml; fairml.run(sys.argv[1], backend='fairlearn', jobs=1)"


def jobs(folder: Path) -> dict[str, float]:
    model, out, once = folder / "m.fairml", folder / "out", ("--jobs", "1", "--no-cache")
    times = {}
    for work, study in STUDIES.items():
        model.write_text(DATASET.format(study), encoding="utf-8")
        command = ("-m", "fairml", "run", model, "--backend", "fairlearn", "-o", out, *once)
        times[work] = cpu_seconds(*command)
    times["The same from Python"] = cpu_seconds("-c", FROM_PYTHON, model)
    times["The same as a script"] = cpu_seconds(out / "m_fairlearn.py", "-o", folder / "o", *once)
    generate = ("-c", "from textx.cli import textx; textx()", "generate", model, "--overwrite")
    subprocess.run(
        [sys.executable, *generate, "--target=fairlearn"], check=True, capture_output=True
    )
    cells = json.loads((folder / "m_fairlearn.ipynb").read_bytes())["cells"]
    code = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    (folder / "cells.py").write_text("\n".join([f"import os; os.chdir({str(folder)!r})", *code]))
    times["The same as the notebook's cells"] = cpu_seconds(folder / "cells.py")
    predict = ("-m", "fairml", "predict", out, folder / "loans.csv", "--allow-failed")
    times["`predict`"] = cpu_seconds(*predict)
    times["`predict --reasons 4`"] = cpu_seconds(*predict, "--reasons", "4")
    return times


def main() -> None:
    by_size = []
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "loans.csv")
            make = [sys.executable, "-m", "fairml.example", str(rows), table]
            subprocess.run(make, check=True, capture_output=True)
            by_size.append(jobs(Path(folder)))
    print(f"| Work | {SIZES[0]:,} rows | {SIZES[1]:,} rows |\n|---|---|---|")
    for work in by_size[0]:
        print(f"| {work} | {by_size[0][work]:.1f} s | {by_size[1][work]:.1f} s |")


if __name__ == "__main__":
    main()
