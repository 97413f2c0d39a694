"""What a reader should know before relying on a study."""

from fairml.report import words
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, grouped

_MOST_TOLD = 6


def cautions(study: Study) -> list[str]:
    said = [*study.record["failures"], *study.record["warnings"], *own_models(study)]
    for variant in study.focus_and_baselines:
        name = variant.label if len(study.ran) > 1 else "The result"
        said += [f"{name} is flagged. {message}" for message in variant.flags.values()]
    for variant in study.focus:
        said += traits(variant) if study.trains else []
        undefined = [
            study.title(measure)
            for (measure, split), estimate in variant.estimates.items()
            if split == study.split and estimate.value is None
        ]
        if undefined:
            whose = f" for {variant.label}" * (len(study.focus) > 1)
            said.append(f"Undefined on these rows{whose}: {words.listing(undefined)}.")
    for status, verb in (("failed", "failed"), ("unsupported", "did not run on this backend")):
        names = [v.label for v in study.variants if any(r["status"] == status for r in v.rounds)]
        if names:
            said.append(f"{words.count(len(names), 'variant')} {verb}: {words.listing(names, 3)}.")
    return said


def traits(variant: Variant) -> list[str]:
    needs_group = (
        "This variant needs each person's protected attribute at decision time, which the law "
        "forbids in some uses."
    )
    randomised = "This variant is partly random: like cases can end differently."
    return [needs_group] * variant.needs_group + [randomised] * variant.randomised


def own_models(study: Study) -> list[str]:
    """On models that were fitted elsewhere, of which an experiment may see only the scores."""
    models = study.record["models"]
    fitted = [model["name"] for model in models]
    columns = [v.classifier for v in study.ran if study.trains and v.record["existing"]]
    risk = "If they include the rows judged here, its performance looks better than it is."
    said = [
        f"FairML cannot know which rows {words.quoted(name)} was trained on. {risk}"
        if fitted
        else f"If a model made {words.quoted(name)}, FairML cannot know which rows it was "
        f"trained on. {risk}"
        for name in dict.fromkeys(fitted or columns)
    ]
    return said + [
        f"{words.quoted(model['name'])} reads a protected attribute."
        for model in models
        if model["reads_protected"]
    ]


def withheld(study: Study) -> list[str]:
    """The columns that a reader would not expect to be missing from the features."""
    if not study.trains or all(variant.record["existing"] for variant in study.ran):
        return []
    expected = {study.record["label"], study.record["weight"], study.record["unit"]}
    expected.update(column for one in study.record["groupings"] for column in one["columns"])
    expected.update(variant.classifier for variant in study.ran)
    found = [one for one in study.record["withheld"] if one["column"] not in expected]
    return [
        f"{words.listing(words.quoted(one['column']) for one in alike)}: "
        f"{'each is ' * (len(alike) > 1)}kept from the classifiers, as {reason}."
        for reason, alike in list(grouped(found, lambda one: one["reason"]).items())[:_MOST_TOLD]
    ]
