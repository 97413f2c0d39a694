"""CPU time of whole jobs on the example data: each feature, from each interface, at two sizes."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from audits_small import cpu_seconds
from sklearn.ensemble import HistGradientBoostingClassifier

MODEL = 'dataset d {{ source "loans.csv" {dataset} }}\n{study}\n'
APPROVED = 'label decision favorable "approved"'
SEX = 'protected sex privileged "male"'
FEATURES = "features occupation, years_employed, weekly_hours, housing, credit_score, late_payments"
LOANS = f"{APPROVED} {SEX} {FEATURES}"
FAIR = "require disparate_impact in 0.8..1.25 select max accuracy"
BLIND = "forbid protected at decision"
LINEAR = "classifier LogisticRegression"
SCORED = "prediction credit_score favorable >= 650"


def audit(clauses: str = "") -> str:
    return f"audit a on d {{ {clauses} }}"


def experiment(clauses: str) -> str:
    return f"experiment e on d {{ {clauses} }}"


JOBS = {
    "Audit with `controls`": (LOANS, audit("controls credit_score, amount, housing")),
    "Pay gap with `controls`": (f"label income continuous {SEX}", audit("controls occupation")),
    "`over month`": (LOANS, audit(f"{SCORED} over month(applied)")),
    "`top` and `among`": (
        LOANS,
        audit("prediction credit_score favorable top 10% among late_payments == 0"),
    ),
    "`frequency`": (f"{LOANS} frequency people", audit(SCORED)),
    "`probabilities`": (
        f'{APPROVED} protected race probabilities(a = p_a, b = p_b) privileged "a"',
        audit(SCORED),
    ),
    "`join`": (f'source "people.csv" join on applicant_id {APPROVED} protected race', audit()),
    "Audit of a `model`": (
        f'{LOANS} model prod from "prod.joblib"',
        audit("prediction prod favorable > 0.5"),
    ),
    "`text`": (f"{APPROVED} {SEX} text note features note", experiment(LINEAR)),
    "`GapDrivers`": (LOANS, experiment(f"{LINEAR} analyze GapDrivers")),
    "`DropFeatures`": (LOANS, experiment(f"{LINEAR} mitigation DropFeatures {FAIR}")),
    "`auto` on a `prediction`": (
        f"{APPROVED} {SEX}",
        experiment(f"{SCORED} mitigation auto {FAIR}"),
    ),
    "`auto`, two groupings": (
        f"{LOANS} protected age privileged >= 25",
        experiment(f"{LINEAR} mitigation auto {FAIR}"),
    ),
    "Blind `auto`, three classes": (
        f"label band multiclass {SEX} {FEATURES}",
        experiment(f"{LINEAR} mitigation auto require class_share_gap <= 0.05 {BLIND}"),
    ),
    "Blind `auto`, regression": (
        f"label income continuous {SEX} {FEATURES}",
        experiment(f"regressor Ridge mitigation auto require mean_ratio in 0.95..1.05 {BLIND}"),
    ),
    "Blind `auto`": (LOANS, experiment(f"{LINEAR} mitigation auto {FAIR} {BLIND}")),
}
SIZES = (10_000, 100_000)
INTERFACES = ("Command", "Python", "Script", "Notebook")
FROM_PYTHON = (
    "import sys, fairml; fairml.run(sys.argv[1], backend='fairlearn', jobs=1, cache=False)"
)


def write_data(folder: Path, rows: int) -> None:
    path, random = folder / "loans.csv", np.random.default_rng(0)
    make = [sys.executable, "-m", "fairml.example", str(rows), str(path)]
    subprocess.run(make, check=True, capture_output=True)
    table, share = pd.read_csv(path), random.beta(0.5, 0.5, rows).round(3)
    words = np.array([f"word{number}" for number in range(5000)])
    table = table.assign(
        applied=np.datetime64("2025-01-01") + random.integers(730, size=rows),
        people=random.integers(1, 9, rows),
        p_a=share,
        p_b=(1 - share).round(3),
        band=pd.qcut(table["income"], 3, ["low", "middle", "high"]),
        note=list(map(" ".join, words[random.zipf(1.3, (rows, 20)) % len(words)])),
    )
    table.to_csv(path, index=False)
    people = table[["applicant_id"]].assign(race=np.where(random.random(rows) < share, "a", "b"))
    people.to_csv(folder / "people.csv", index=False)
    model = HistGradientBoostingClassifier(max_iter=30, random_state=0)
    model.fit(table[["credit_score", "amount"]], table["decision"])
    joblib.dump(model, folder / "prod.joblib")


def through_each_interface(folder: Path, text: str) -> list[float]:
    model, out, once = folder / "m.fairml", folder / "out", ("--jobs", "1", "--no-cache")
    model.write_text(text, encoding="utf-8")
    generate = ["-c", "from textx.cli import textx; textx()", "generate", str(model), "--overwrite"]
    subprocess.run(
        [sys.executable, *generate, "--target=fairlearn"], check=True, capture_output=True
    )
    cells = json.loads((folder / "m_fairlearn.ipynb").read_bytes())["cells"]
    code = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    (folder / "cells.py").write_text("\n".join([f"import os; os.chdir({str(folder)!r})", *code]))
    calls: list[tuple[str | Path, ...]] = [
        ("-m", "fairml", "run", model, "--backend", "fairlearn", "-o", out, *once),
        ("-c", FROM_PYTHON, model),
        (out / "m_fairlearn.py", "-o", folder / "by_script", *once),
        (folder / "cells.py",),
    ]
    # The notebook would find the first try's fits in the cache.
    return [cpu_seconds(*call, tries=1) for call in calls]


def timed(rows: int, jobs: list[str]) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as name:
        folder, times = Path(name), {}
        write_data(folder, rows)
        for work in jobs:
            dataset, study = JOBS[work]
            times[work] = through_each_interface(folder, MODEL.format(dataset=dataset, study=study))
        if (folder / "out" / "models").exists():
            predict = ("-m", "fairml", "predict", folder / "out", folder / "loans.csv")
            for options in (), ("--reasons", "4"):
                work = f"`{' '.join(('predict', *options))}`"
                times[work] = [cpu_seconds(*predict, "--allow-failed", *options, tries=1)]
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="only the jobs with this in their name")
    jobs = [work for work in JOBS if parser.parse_args().word in work]
    few, many = (timed(rows, jobs) for rows in SIZES)
    print(f"CPU-seconds for {SIZES[0]:,} and {SIZES[1]:,} rows.\n")
    print(f"| Work | {' | '.join(INTERFACES)} |\n|---|{'---|' * len(INTERFACES)}")
    for work in few:
        cells = [f"{a:.1f}, {b:.1f}" for a, b in zip(few[work], many[work], strict=True)]
        print(f"| {work} | {' | '.join(cells)} |{' |' * (len(INTERFACES) - len(cells))}")


if __name__ == "__main__":
    main()
