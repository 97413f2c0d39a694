"""Running a model on several backends, and selecting across them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fairml.cli.artifacts import run_files
from fairml.cli.output import output_folder
from fairml.cli.running import Script, refit_command
from fairml.measure.selection import choose
from fairml.report import Comparison, compare, comparison_report
from fairml.results import FORMAT, Record, Results, json_bytes
from fairml.runtime import Options


def compare_scripts(
    scripts: Sequence[Script], output: Path, options: Options, overwrite: bool = False
) -> tuple[dict[str, Results], Comparison]:
    files = {f"{script.backend}/{script.path.name}": script.text.encode() for script in scripts}
    refit = refit_command("compare", scripts[0].plan, output)
    with output_folder(output, overwrite) as folder:
        folder.check(files)
        runs = {script.backend: script.run(_naming(script.backend, options)) for script in scripts}
        results = {backend: run.results for backend, run in runs.items()}
        choices = list(choices_across(results))
        comparison = compare(results, choices)
        for backend, run in runs.items():
            files |= {f"{backend}/{name}": file for name, file in run_files(run, refit).items()}
        for choice in choices:
            if choice["backend"] and choice["repeat"] == 0:
                selected = runs[choice["backend"]].selected[choice["study"]]
                files |= selected.files(choice["backend"], refit)
        files["report.html"] = comparison_report(comparison).encode()
        summary = {"format": FORMAT, **comparison.to_dict(), "choices": choices}
        folder.publish(files | {"comparison.json": json_bytes(summary)})
    return results, comparison


def choices_across(results: Mapping[str, Results]) -> Iterator[Record]:
    """For each round of each study that selects, the best of the backends' own choices."""
    for study in next(iter(results.values()))["studies"]:
        for repeat in range(study["rounds"] if study["select"] else 0):
            variants = [
                variant | {"backend": backend}
                for backend, run in results.items()
                for variant in run["variants"]
                if (variant["study"], variant["repeat"]) == (study["study"], repeat)
            ]
            own_choices = [variant for variant in variants if variant["selected"]]
            best = choose(study["select"], own_choices, rivals=variants) or {}
            yield {
                "study": study["study"],
                "repeat": repeat,
                "backend": best.get("backend"),
                "variant": best.get("variant"),
                "passed": bool(best.get("passed")) if study["requirements"] else None,
            }


def _naming(backend: str, options: Options) -> Options:
    def progress(study: str, done: int, total: int) -> None:
        options.progress(f"{study} on {backend}", done, total)

    return replace(options, progress=progress)
