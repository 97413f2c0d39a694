"""Runs under the first release's code: fits each model in a folder, and decides on new rows."""

import sys
import warnings
from pathlib import Path

import fairml
from fairml import runtime
from fairml.cli.running import run_script, script_for

warnings.simplefilter("ignore")
folder = Path(sys.argv[1])
for model in sorted(folder.glob("*.fairml")):
    output = model.with_suffix("")
    script = script_for(model, model.stem.partition("-")[0], output)
    run_script(script, runtime.Options(jobs=1, cache=False))
    fairml.load(output).predict(folder / "new.csv").to_parquet(output / "decisions.parquet")
