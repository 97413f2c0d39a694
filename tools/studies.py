"""Runs the models of AIF360's example studies, and writes docs/studies.md.

It needs every extra, and the public data or a connection to download it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from published import (
    AGREES,
    DIFFERS,
    MODELS,
    NOISE,
    STUDIES,
    TOLERANCE,
    Figure,
    code_lines,
    figures,
)
from reference import table

import fairml
from fairml.generators.backends import backend_named
from fairml.generators.generate import generate_script
from fairml.plan import plan_file
from fairml.results import Results

PAGE = Path(__file__).parents[1] / "docs" / "studies.md"
OWN_FILES = {"medical_expenditure": ("h181.csv", "h192.csv")}
INTRODUCTION = f"""\
# AIF360's example studies

[`samples/aif360`](../samples/aif360) has a model for each of 16 example notebooks of
[AIF360](https://github.com/Trusted-AI/AIF360/tree/3487791/examples). Each covers the notebook's
stored run, and its generated code runs unedited. The tables show its main figures, which are
the AIF360 authors'.

```console
fairml run samples/aif360/reweighing_preproc.fairml
```

`python tools/studies.py` runs them all and writes this page. It needs the extras `tensorflow`,
`cvxpy`, `lime` and `BlackBoxAuditing`. A figure **{AGREES}** when it is within {TOLERANCE} of ours
(0.0005 for GerryFair's violation). It is **{NOISE}** when the notebook used other
rows or random draws, and an independent run would lie that close 95 times in 100. Where it
**{DIFFERS}**, the cause follows the table. Figures are on the test part unless they say otherwise.

## Preparations

The notebooks import their data preparations from AIF360, and the models import them from
`std.aif360` and `std.meps`. As in AIF360, each protected attribute is also a feature.

| Dataset | AIF360's | Rows | Encoded features |
|---|---|---|---|
| `adult_default` | `AdultDataset` | 45,222 | 98 |
| `adult_recipe` | `load_preproc_data_adult` | 48,842 | 18 |
| `adult_recipe_data_first` | The same, with `adult.data` before `adult.test` | 48,842 | 18 |
| `german_default` | `GermanDataset` | 1,000 | 58 |
| `german_recipe` | `load_preproc_data_german`, privileged from age 25 | 1,000 | 11 |
| `compas_default` | `CompasDataset` | 6,167 | 398; AIF360's 401 spell three charges twice |
| `compas_recipe` | `load_preproc_data_compas` | 5,278 | 10 |
| `meps_2015`, `meps_2016` | `MEPSDataset19`, `20` and `21`; add a `source` and a panel | | |"""


def run(model: str) -> Results | None:
    """The model's results, or None where it reads files that the user has not supplied."""
    if not all((MODELS / name).exists() for name in OWN_FILES.get(model, ())):
        return None
    return fairml.run(MODELS / f"{model}.fairml", backend="aif360", cache=True).results


def page(compared: Mapping[str, Sequence[Figure]]) -> str:
    blocks = [INTRODUCTION, *_summary(compared)]
    for model, listed in compared.items():
        blocks += _section(model, listed)
    return "\n\n".join(blocks) + "\n"


def _summary(compared: Mapping[str, Sequence[Figure]]) -> Iterator[str]:
    counts = {model: _counts(model, listed) for model, listed in compared.items()}
    total = [sum(column) for column in zip(*counts.values(), strict=True)]
    yield "## Summary"
    yield (
        f"The models take {total[0]} lines, {total[0] / total[2]:.1%} of the notebooks' "
        f"{total[2]:,}. Blank lines, comments and imported preparations are not counted, on either "
        "side."
    )
    yield table(
        [
            "Study",
            "Model lines",
            "Generated script lines",
            "Notebook lines",
            "Figures that agree",
            "Within sampling error",
            "That differ",
        ],
        [
            *([f"[{model}](#{model})", *map(str, row)] for model, row in counts.items()),
            ["All", *(f"{count:,}" for count in total)],
        ],
    )


def _counts(model: str, listed: Iterable[Figure]) -> list[int]:
    plan = plan_file(MODELS / f"{model}.fairml")
    _, script = generate_script(plan, backend_named("aif360"), MODELS)
    verdicts = Counter(figure.verdict for figure in listed)
    lines = [code_lines(plan.text, "//"), code_lines(script, "#"), STUDIES[model]["lines"]]
    return [*lines, verdicts[AGREES], verdicts[NOISE], verdicts[DIFFERS]]


def _section(model: str, listed: Sequence[Figure]) -> Iterator[str]:
    study = STUDIES[model]
    yield f"## {model}"
    link = f"[The model](../samples/aif360/{model}.fairml) follows `{study['notebook']}`."
    yield f"{link} {study.get('note', '')}".rstrip()
    yield table(
        ["", "Figure", "Published", "FairML", "Verdict"],
        [
            [each.row, f"`{each.name}`", _spell(each.published), _spell(each.ours), each.verdict]
            for each in listed
        ],
    )
    causes = (each.cause or "The cause is not known." for each in listed if each.verdict == DIFFERS)
    yield from (f"Cause: {cause}" for cause in dict.fromkeys(causes))


def _spell(value: float | None) -> str:
    if value is None:
        return ""
    return f"{round(value, 6 if abs(value) < 0.01 else 4) + 0:g}".replace("-", "−")


if __name__ == "__main__":
    PAGE.write_text(
        page({model: list(figures(model, run(model))) for model in STUDIES}), encoding="utf-8"
    )
