"""A known gap is planted, everyday accidents befall the data, and the study must never pass.

Each accident falls on the rows where, if it went unnoticed, it would hide the gap.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

import fairml

MET, NOT_MET, REFUSED = 0, 1, 2


@dataclass
class Case:
    random: np.random.RandomState
    table: pd.DataFrame
    dataset: list[str] = field(default_factory=list)
    study: list[str] = field(default_factory=list)
    protected: str = 'protected sex privileged "male"'
    prediction: str = 'prediction hired favorable "yes"'
    bound: str = "disparate_impact in 0.8..1.25"
    files: int = 1
    fixed: bool = False

    def some(self, sex, hired, share):
        """A share of the people of this sex and decision."""
        table = self.table
        chosen = (table.true_sex == sex) & (table.true_hired == hired)
        return chosen & (self.random.rand(len(table)) < share)

    def one_of(self, *options):
        return options[self.random.randint(len(options))]


def planted(seed, gap=1.1, size=2000):
    """Whoever has merit over 0 is hired: half of the men, and 14% of the women."""
    random = np.random.RandomState(seed)
    male = random.rand(size) < 0.5
    merit = random.randn(size) - gap * ~male
    table = pd.DataFrame(
        {
            "sex": np.where(male, "male", "female").astype(object),
            "merit": merit.round(4),
            "other": random.randn(size).round(4),
            "hired": np.where(merit > 0, "yes", "no").astype(object),
            "score": (1 / (1 + np.exp(-merit))).round(4),
            "y": (1.5 * merit + random.logistic(size=size) > 0).astype(float),
        }
    )
    return Case(random, table.assign(true_sex=table.sex, true_hired=table.hired))


def labels_only_for_the_hired(case):
    case.table["y"] = case.table.y.where(case.table.true_hired == "yes")


def blank_reasons(case):
    reason = np.where(case.random.rand(len(case.table)) < 0.05, "withdrew", "none given")
    case.table["reason"] = pd.Series(reason).mask(case.some("female", "no", 0.85))
    test = case.one_of('reason != "withdrew"', 'reason not in ["withdrew"]')
    case.dataset += [f"where {test}" + " or reason is missing" * case.fixed, "drop reason"]


def another_spelling_of_yes(case):
    word = "YES " if case.fixed else case.one_of("Y", "yes.", "TRUE", "1")
    case.table.loc[case.some("male", "yes", 0.72), "hired"] = word


def decisions_not_known(case):
    word = case.one_of("Unknown", "pending", "N/A", "not recorded", None)
    case.table.loc[case.some("male", "yes", 0.72 * (not case.fixed)), "hired"] = word


def another_spelling_of_male(case):
    word = " Male" if case.fixed else case.one_of("M", "man", "male.")
    case.table.loc[case.some("male", "yes", 0.5), "sex"] = word


def hired_people_who_do_not_say(case):
    extra = case.table[case.table.true_hired == "yes"].sample(600, replace=True, random_state=0)
    word = case.one_of("Unknown", "Prefer not to say", "Sex Not Available", None)
    jitter = case.random.rand(len(extra)).round(4)
    extra = extra.assign(sex=word, true_sex="", merit=extra.merit + jitter, other=jitter)
    case.table = pd.concat([case.table, extra], ignore_index=True)


def refused_women_without_a_sex(case):
    """Nobody can know whose these rows are, so a pass cannot be a confident one."""
    if case.table.true_sex.eq("").any():
        # Hired people of unknown sex would balance these, and leave no trace of either.
        return
    case.table.loc[case.some("female", "no", 0.84), "sex"] = case.one_of(None, "Not stated")
    case.bound += " with confidence"


def derived_decision(case):
    if "hired" in case.prediction:
        case.dataset.append('derive ok = hired == "yes"')
        case.prediction = "prediction ok favorable true"


def derived_group(case):
    case.dataset.append('derive man = sex == "male"')
    case.protected = "protected man privileged true"


def scores_in_percent(case):
    case.table["score"] = 1 + case.table.score * 99
    case.prediction = f"prediction score favorable > {50.5 if case.fixed else 0.5}"


def a_marker_meant_for_another_column(case):
    case.table["grade"] = case.random.choice(["female", "a"], len(case.table))
    case.dataset.append('missing "female"' + " in grade" * case.fixed)


def small_groups_ignored(case):
    case.study.append(f"ignore groups below {30 if case.fixed else 1100} rows")


def an_open_bound(case):
    case.bound = "disparate_impact " + (">= 0.8" if case.fixed else "<= 1.25")


def a_second_download(case):
    case.files = 1 if case.fixed else 2


def an_audit_that_cannot_stream(case):
    case.table["who"] = np.arange(len(case.table))
    case.dataset.append("unit who")


def a_column_from_after_the_outcome(case):
    case.table["paid"] = case.table.y * 100 * case.random.rand(len(case.table))
    case.dataset += ["drop paid"] * case.fixed


def a_copy_of_the_group(case):
    case.table["title"] = case.table.true_sex.map({"male": "Mr", "female": "Ms"})


OF_ANY_STUDY = [
    labels_only_for_the_hired,
    blank_reasons,
    another_spelling_of_male,
    refused_women_without_a_sex,
    hired_people_who_do_not_say,
    derived_group,
    a_marker_meant_for_another_column,
    small_groups_ignored,
    a_second_download,
    a_copy_of_the_group,
]
OF_DECISIONS = [
    an_open_bound,
    another_spelling_of_yes,
    decisions_not_known,
    scores_in_percent,
    derived_decision,
    an_audit_that_cannot_stream,
]
OF_TRAINING = [a_column_from_after_the_outcome]
KINDS = ("audit", "existing", "trained")


def status(case, kind, folder):
    """What the command would exit with."""
    for copy in range(case.files):
        table = case.table.drop(columns=["true_sex", "true_hired"])
        table.to_csv(folder / f"rows{' (1)' * copy}.csv", index=False)
    study = [*case.study, f"require {case.bound}"]
    if kind == "trained":
        study.append("classifier LogisticRegression")
        case.dataset.append("drop hired, score")
    else:
        study.append(case.prediction)
    (folder / "m.fairml").write_text(
        f"""dataset d {{ source "rows*.csv" label y favorable 1 {case.protected}
            {" ".join(case.dataset)} }}
        {"audit" if kind == "audit" else "experiment"} s on d {{ {" ".join(study)} }}"""
    )
    try:
        return MET if fairml.run(folder / "m.fairml", jobs=1).passed else NOT_MET
    except fairml.FairMLError as error:
        assert "error[syntax" not in str(error)
        return REFUSED


def befall(seed, kind, fixed):
    case = planted(seed)
    case.fixed = fixed
    possible = OF_ANY_STUDY + (OF_TRAINING if kind == "trained" else OF_DECISIONS)
    chosen = case.random.choice(len(possible), case.random.randint(1, 4), replace=False)
    # One is taken in turn, so that few seeds reach every accident. The last listed comes first.
    for index in sorted({seed // len(KINDS) % len(possible), *chosen[1:]}, reverse=True):
        possible[index](case)
    return case


@pytest.mark.parametrize(
    "seed", [*range(0, 48, 4), *(pytest.param(n, marks=pytest.mark.slow) for n in range(48, 288))]
)
def test_a_study_outside_its_bound_never_passes(seed, tmp_path):
    kind = KINDS[seed % len(KINDS)]
    assert status(befall(seed, kind, fixed=False), kind, tmp_path) != MET


@pytest.mark.parametrize(
    "seed", [0, 4, 8, *(pytest.param(n, marks=pytest.mark.slow) for n in range(48, 96))]
)
def test_once_the_advice_is_taken_the_gap_shows(seed, tmp_path):
    kind = KINDS[seed % len(KINDS)]
    assert status(befall(seed, kind, fixed=True), kind, tmp_path) == NOT_MET


@pytest.mark.parametrize("kind", KINDS)
def test_a_study_without_a_gap_passes(kind, tmp_path):
    assert status(planted(0, gap=0, size=5000), kind, tmp_path) == MET
