"""Running a model on several backends, and selecting across them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from fairml import report
from fairml.api.progress import showing_progress
from fairml.api.runs import Finished, Run
from fairml.api.scripts import Script
from fairml.fits.options import Options
from fairml.fits.workers import workers
from fairml.measure.selection import choose
from fairml.results import FORMAT, Choice, Results, json_bytes

if TYPE_CHECKING:
    from fairml.saving.saved import SelectedVariant


@dataclass(eq=False, repr=False)
class ComparedRuns(Finished):
    """A model's results on every backend. In a notebook it shows as the comparison's report.

    >>> both = fairml.compare("loans.fairml")
    >>> both.tables["measures"].query("outcome != 'equal'")
    >>> both.runs["aif360"].passed
    True
    >>> both.selected.predict(applicants)
    """

    # By backend.
    runs: Mapping[str, Run]
    choices: Sequence[Choice]
    comparison: report.Comparison

    @property
    def passed(self) -> bool | None:
        """Whether the variants selected across the backends meet every requirement."""
        return self.comparison.passed

    @cached_property
    def results(self) -> dict[str, Any]:
        """The content of `comparison.json`."""
        return {"format": FORMAT, **self.comparison.to_dict()}

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """`choices`, and the `variants` and `measures` of all backends side by side."""
        return {
            name: pd.DataFrame(self.results[name]) for name in ("choices", "variants", "measures")
        }

    @property
    def failures(self) -> list[str]:
        return [f"On {name}: {each}" for name, run in self.runs.items() for each in run.failures]

    def files(self, refit: str) -> dict[str, bytes]:
        files = {
            f"{backend}/{name}": content
            for backend, run in self.runs.items()
            for name, content in run.files(refit).items()
        }
        for selected, backend in self.chosen().values():
            files |= selected.files(backend, refit)
        pages = report.comparison_pages(self.comparison)
        files |= {name: page.encode() for name, page in pages.items()}
        return files | {"comparison.json": json_bytes(self.results)}

    def __repr__(self) -> str:
        return f"<Runs on {', '.join(self.runs)}, passed={self.passed}>"

    def _repr_html_(self) -> str:
        return report.comparison_notebook_html(self.comparison)

    def chosen(self) -> Mapping[str, tuple["SelectedVariant", str]]:
        return {
            choice["study"]: (self.runs[backend].output.selected[choice["study"]], backend)
            for choice in self.choices
            if (backend := choice["backend"]) and choice["repeat"] == 0
        }


def compare_scripts(scripts: Sequence[Script], options: Options) -> ComparedRuns:
    with showing_progress(options) as shown, workers(shown) as pool:
        runs = {each.backend: each.run_with(_naming(each.backend, shown), pool) for each in scripts}
    results = {backend: run.results for backend, run in runs.items()}
    choices = list(choices_across(results))
    return ComparedRuns(runs, choices, report.compare(results, choices))


def choices_across(results: Mapping[str, Results]) -> Iterator[Choice]:
    """For each round of each study that selects, the best of the backends' own choices."""
    for study in next(iter(results.values()))["studies"]:
        if study["select"] is None:
            continue
        for repeat in range(study["rounds"]):
            variants: list[dict[str, Any]] = [
                {**variant, "backend": backend}
                for backend, run in results.items()
                for variant in run["variants"]
                if (variant["study"], variant["repeat"]) == (study["study"], repeat)
            ]
            own_choices = [variant for variant in variants if variant["selected"]]
            best = choose(study["select"], own_choices, rivals=variants) or {}
            yield Choice(
                study=study["study"],
                repeat=repeat,
                backend=best.get("backend"),
                variant=best.get("variant"),
                passed=bool(best.get("passed")) if study["requirements"] else None,
            )


def _naming(backend: str, options: Options) -> Options:
    def progress(study: str, done: int, total: int) -> None:
        options.progress(f"{study} on {backend}", done, total)

    return replace(options, progress=progress)
