"""The notebook's steps: the cells that do a study's work, in the order that a teacher would."""

import json
from collections.abc import Iterator

from fairml.plan import Plan
from fairml.spec import Audit, Experiment

from .backends import method_entry
from .program import Section


def opening(plan: Plan) -> str:
    """Where a table or a model must come from Python, it leaves a place for that."""
    tables = [d.name for d in plan.datasets if all(source.join_on for source in d.sources)]
    models = [m.name for dataset in plan.datasets for m in dataset.models if m.path is None]
    given = [
        f"{kind}={{{', '.join(f'{_text(name)}: None' for name in dict.fromkeys(names))}}}"
        for kind, names in (("data", tables), ("models", models))
        if names
    ]
    if not given:
        return "walkthrough = fm.Walkthrough(PROJECT)"
    return (
        "# Put your own table or fitted model in place of each None.\n"
        f"walkthrough = fm.Walkthrough(PROJECT.using({', '.join(given)}))"
    )


def steps_of(study: Audit | Experiment, variable: str) -> Iterator[Section]:
    steps = variable.replace("_study", "_steps")

    def step(topic: str, call: str, subject: object = study, title: str = "") -> Section:
        return Section(topic, subject, title, f"{steps}.{call}")

    if isinstance(study, Audit):
        start = f"{steps} = walkthrough.audit({_text(study.name)})"
        yield Section("audit", study, "", f"{start}\n{steps}.rows()")
        yield from (step("groups", "groups()"), step("gaps", "measure()"))
        if study.requirements:
            yield step("requirements", "requirements()")
        return
    start = f"{steps} = walkthrough.experiment({_text(study.name)})"
    yield Section("data", study, "", f"{start}\n{steps}.data()")
    yield step("split", "split()")
    if study.classifiers or not study.predictions:
        yield step("labels", "measure_labels()")
    if study.classifiers or study.predictions:
        yield from (step("fit", "fit()"), step("measure", "measure()", None))
    for number, chain in enumerate(study.mitigations):
        entries = [entry for each in chain if (entry := method_entry(each.name))]
        title = " then ".join(each.name for each in chain)
        yield step("mitigate", f"fit(mitigation={number})", entries, title)
        yield step("measure", f"measure(mitigation={number})")
    yield step("compare", "compare()")
    if study.select:
        yield from (step("select", "select()"), step("test", "test()"))


def _text(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)
