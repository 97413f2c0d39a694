"""Which rows reach a verdict, and in which group. Audits are tried whole and streamed."""

import pandas as pd
import pytest

from fairml.data import Encoder, load_for, split, stream
from fairml.data.placeholders import is_placeholder
from fairml.errors import FairMLError

SEX = 'protected sex privileged "male"'


def rows(header, *lines):
    """Each line is followed by the number of times that it occurs."""
    return (
        header + "\n" + "".join(f"{a}\n" * n for a, n in zip(lines[::2], lines[1::2], strict=True))
    )


LOANS = rows("sex,hired,repaid", "male,yes,1", 30, "female,yes,0", 10, "female,no,", 20)


def test_an_audit_of_decisions_keeps_the_rows_without_a_label(audit, census):
    clauses = f"{SEX} label repaid favorable 1"
    counts = census(audit(LOANS, clauses)).counts
    assert (counts["used"], counts["used_without_label"], counts["unlabelled"]) == (60, 20, 0)
    counts = census(audit(LOANS + "male,no,\n" * 40, clauses, "")).counts
    assert (counts["used"], counts["used_without_label"], counts["unlabelled"]) == (40, 0, 60)


def test_an_audit_of_labels_must_settle_blanks_that_fall_on_one_group(audit, census):
    clauses = f"{SEX} label repaid favorable 1"
    with pytest.raises(FairMLError, match='blank for 67% of "female" and 0% of the others'):
        census(audit(LOANS, clauses, ""))
    assert census(audit(LOANS, f"{clauses} where repaid is not missing", "")).counts["used"] == 40
    filled = "derive outcome = if repaid is missing then 0 else repaid label outcome favorable 1"
    assert census(audit(LOANS, f"{SEX} {filled}", "")).counts["used"] == 60


def test_a_marker_for_every_column_may_not_erase_a_group(audit, census):
    coded = rows("sex,race,hired", "1,5,yes", 20, "2,3,no", 20, "3,2,no", 5, "2,9,no", 1)
    groups = "protected sex privileged 1 protected race privileged 5"
    with pytest.raises(FairMLError, match=r'in "race", whose values run from 2 to 9.*3 in COLUMN'):
        census(audit(coded, f"missing 3 {groups}"))
    counts = census(audit(coded, f"missing 3 in sex missing 9 {groups}")).counts
    assert counts["unknown"] == {"sex": 5, "race": 1}


def test_decisions_can_be_audited_before_any_label_is_in(audit, census):
    recent = rows("sex,hired,repaid", "male,yes,", 3, "female,no,", 2)
    for label in (
        "label repaid favorable 1",
        'derive ok = repaid == "yes" label ok favorable true',
    ):
        assert census(audit(recent, f"{SEX} {label}")).counts["used"] == 5
    assert census(audit(f"{recent}male,yes,1\n", f"{SEX} label repaid favorable 1")).classes[1] == 1


@pytest.mark.parametrize(
    "rule", ["", "split train 60%, test 40% by x1", "split 3 folds", "unit age"]
)
def test_held_out_parts_get_their_share_of_the_unlabelled(experiment, people, rule):
    people["y"] = people.y.where(people.x2 > -0.5)
    study = experiment(people, f"{SEX} {rule}")
    data, labelled = load_for(study), load_for(experiment(people.dropna(), f"{SEX} {rule}"))
    for parts, without in zip(split(data, 1), split(labelled, 1), strict=True):
        assert data.labelled[parts["train"]].all()
        assert 0.2 < 1 - data.labelled[parts["test"]].mean() < 0.4
        for name, positions in parts.items():
            known = data.table.x1[positions[data.labelled[positions]]]
            assert known.tolist() == labelled.table.x1[without[name]].tolist()


REASONS = rows(
    "sex,hired,reason,code", "male,yes,withdrew,3", 20, "male,yes,late,1", 9, "female,no,,", 7
)


@pytest.mark.parametrize(
    "clause",
    [
        'where reason != "withdrew"',
        'where reason not in ["withdrew", "late"]',
        'where not (reason == "withdrew")',
        'derive stayed = reason != "withdrew" where stayed',
        "where code != 3",
    ],
)
def test_a_blank_under_an_exclusion_must_be_settled(audit, census, clause):
    with pytest.raises(FairMLError, match=r"line 31.*or (reason|code) is missing.*is not missing"):
        census(audit(REASONS, f"{SEX} {clause}"))


@pytest.mark.parametrize(
    ("test", "used", "undecided"),
    [
        ('reason != "withdrew" or reason is missing', 16, 0),
        ('reason != "withdrew" and reason is not missing', 9, 0),
        ('reason == "late"', 9, 7),
        ("code < 3", 9, 7),
    ],
)
def test_other_tests_may_meet_a_blank(audit, census, test, used, undecided):
    counts = census(audit(REASONS, f"{SEX} where {test}")).counts
    assert (counts["used"], counts["undecided"]) == (used, undecided)


def test_a_stage_must_settle_its_blanks_too(audit, census):
    stage = 'prediction hired favorable "yes" among reason != "withdrew"'
    with pytest.raises(FairMLError, match="`among` does not say"):
        census(audit(REASONS, SEX, stage))
    assert census(audit(REASONS, f'{SEX} where sex == "male"', stage)).counts["used"] == 29


@pytest.mark.parametrize(
    "text",
    [
        "Unknown",
        "Prefer not to say",
        "Sex Not Available",
        "Information not provided by applicant in mail, Internet, or telephone application",
        "I don't wish to answer",
        "Decline to self-identify",
        "Unknown/Invalid",
        "NOT_STATED",
        "N/A",
        "?",
    ],
)
def test_words_for_not_known(text):
    assert is_placeholder(text) and is_placeholder(text, outcome=True)


def test_words_that_depend_on_the_column_or_are_values():
    for value in ("NA", "None", "Other", "Not Hispanic or Latino", "Non-binary", "Not hired", "No"):
        assert not is_placeholder(value) and not is_placeholder(value, outcome=True)
    assert is_placeholder("Refused") and not is_placeholder("Refused", outcome=True)
    assert is_placeholder("Pending", outcome=True)


def test_the_opposite_of_a_named_value_is_an_outcome(audit, census):
    cases = rows("sex,theft", "male,reported", 3, "female,not reported", 2)
    assert census(audit(cases, f'{SEX} label theft favorable "reported"', "")).classes[0] == 2


def test_grades_are_no_initials(audit, census):
    marks = rows("sex,hired,grade", "male,yes,A", 3, "female,no,B", 2, "male,no,Absent", 1)
    assert census(audit(marks, f'{SEX} where grade != "Absent"')).counts["used"] == 5
    with pytest.raises(FairMLError, match='both "Absent" and "A"'):
        census(audit(marks.replace("B", "P"), f'{SEX} where grade != "Absent"'))


def test_a_label_of_yes_and_blanks_gets_advice_that_works(audit, census):
    ticks = rows("sex,hired", "male,yes", 3, "female,", 2)
    with pytest.raises(FairMLError, match="`derive outcome = hired is not missing`"):
        census(audit(ticks, f'{SEX} label hired favorable "yes"', ""))
    fixed = "derive outcome = hired is not missing label outcome favorable true"
    assert census(audit(ticks, f"{SEX} {fixed}", "")).classes == {1: 3, 0: 2}


def test_another_form_of_a_named_word_is_refused(audit, census):
    cases = rows("sex,hired", "male,hired", 3, "female,no", 2, "male,hire", 1)
    with pytest.raises(FairMLError, match='both "hired" and "hire"'):
        census(audit(cases, SEX, 'prediction hired favorable "hired"'))


SHY = rows("sex,hired", "male,yes", 20, "female,no", 15, "Prefer not to say,yes", 10)


@pytest.mark.parametrize(
    ("clauses", "column", "unknown"),
    [
        (SEX, "sex", 10),
        ("protected sex", "sex", 10),
        ('derive man = sex == "male" protected man privileged true', "man", 10),
        ('derive sex = if sex == "male" then "m" else "other" protected sex', "sex", 10),
        (f'{SEX} unprivileged "female", "Prefer not to say"', "sex", 0),
        ('where sex in ["male", "Prefer not to say"] protected sex', "sex", 0),
    ],
)
def test_not_known_is_no_group_unless_it_is_named(audit, census, clauses, column, unknown):
    assert census(audit(SHY, clauses)).counts["unknown"] == {column: unknown}


def test_not_known_is_no_group_in_new_rows_either(experiment, people):
    people.loc[:50, "sex"] = "Unknown"
    data = load_for(experiment(people, 'derive man = sex == "male" protected man privileged true'))
    encoder = Encoder.fit(data, split(data, 0)[0]["train"], [("man",)])
    new = people.iloc[:3].assign(sex=["male", "female", "unknown"])
    assert encoder.read(new).side.tolist() == [1, 0, -1]


PENDING = rows("sex,hired,open", "male,yes,0", 20, "female,no,0", 15, "female,Unknown,1", 10)


@pytest.mark.parametrize(
    ("clauses", "body", "fix"),
    [
        ("", 'prediction hired favorable "yes"', 'where hired != "Unknown"'),
        ('label hired favorable "yes"', "", 'missing "Unknown" in hired'),
        ("label hired multiclass", "", 'missing "Unknown" in hired'),
        ('derive ok = hired == "yes"', "prediction ok favorable true", 'where hired != "Unknown"'),
    ],
)
def test_not_known_is_no_outcome_and_the_advice_works(audit, census, clauses, body, fix):
    with pytest.raises(FairMLError, match=f'line 37, column "hired": "Unknown".*{fix}'):
        census(audit(PENDING, f"{SEX} {clauses}", body))
    for cure in (fix, "where open == 0"):
        assert census(audit(PENDING, f"{SEX} {clauses} {cure}", body)).counts["used"] == 35


@pytest.mark.parametrize("test", ['"Unknown"', '"yes", "Unknown"', '"yes" among open == 0'])
def test_a_named_outcome_or_one_of_another_stage_is_no_fault(audit, census, test):
    assert census(audit(PENDING, SEX, f"prediction hired favorable {test}")).counts["used"] == 45


SPELT = rows(
    "sex,hired,kind", "male,yes,full", 20, "female,no,full", 15, "male,Y,F", 10, "male,no,part", 2
)


@pytest.mark.parametrize(
    ("clauses", "body"),
    [
        ('derive ok = hired == "yes"', "prediction ok favorable true"),
        ('derive a = hired == "yes" derive b = if a then 1 else 0 label b favorable 1', ""),
        ('derive hired = if hired == "yes" then 1 else 0', "prediction hired favorable 1"),
        ('where kind == "full"', 'prediction hired favorable "yes", "Y"'),
        ("", 'prediction hired favorable "yes", "Y" among kind == "full"'),
        ('where hired in ["yes", "Y", "no"]', 'prediction hired favorable "yes"'),
    ],
)
def test_spellings_are_followed_through_expressions(audit, census, clauses, body):
    with pytest.raises(FairMLError, match=r'holds both "(yes|full)" and "[YF]"'):
        census(audit(SPELT, f"{SEX} {clauses}", body))


def test_a_spelling_that_is_filtered_out_or_only_feeds_a_feature_is_no_fault(audit, census):
    assert (
        census(audit(SPELT, f'{SEX} where kind == "part" or sex == "female"')).counts["used"] == 17
    )
    body = 'prediction hired favorable "yes", "Y"'
    assert load_for(audit(SPELT, f'{SEX} derive full = kind == "full"', body)).features


def ages(*sizes):
    lines = (f"{age},yes\n" * size for age, size in enumerate(sizes, 20))
    return "age,hired\n" + "".join(lines)


def test_small_groups_are_counted_on_the_whole_dataset(audit, census):
    body = 'prediction hired favorable "yes" ignore groups below 30 rows'
    counted = census(audit(ages(90, 30, 29), "protected age", body))
    assert [counted.group_name(["age"], key) for key in counted.ignored(["age"])] == ["22"]
    data = load_for(audit(ages(90, 30, 29), "protected age", body))
    few = data.take(data.table.index.to_numpy() % 10 == 0)
    assert few.grouping(("age",)).ignored.tolist() == [False, False, True]


def test_at_most_a_fifth_can_be_ignored(audit, census):
    body = 'prediction hired favorable "yes" ignore groups below 30 rows'
    assert census(audit(ages(40, 40, 10, 10), "protected age", body))
    with pytest.raises(FairMLError, match=r'21 of 101 people \(21%\).*"age".*"22", "23"'):
        census(audit(ages(40, 40, 10, 11), "protected age", body))


def test_ignoring_a_group_is_advised_only_when_it_is_too_small_to_judge(experiment, people):
    for size, advised in ((2, True), (40, False)):
        table = people.assign(sex=people.sex.mask(people.index < size, "other"))
        study = experiment(table, f"{SEX} split train 70%, test 30% in order")
        with pytest.raises(FairMLError, match="none is in the test part") as refusal:
            split(load_for(study), 0, study.protect)
        assert ("ignore groups below 3 rows" in str(refusal.value)) == advised
        assert ("ignore" in str(refusal.value)) == advised


def test_periods_have_one_name_in_every_batch(audit, monkeypatch):
    monkeypatch.setattr("fairml.reading.table.BATCH_ROWS", 2)
    monkeypatch.setattr("fairml.reading.text_batches.BLOCK_BYTES", 48)
    days = ["2026-03-31 23:59", "2027-01-01", "", "2026-04-01", "2026-01-04", "2026-01-05"]
    table = pd.DataFrame({"sex": "male", "hired": "yes", "day": days})
    expected = {
        "week": ["2026-W14", "2026-W53", None, "2026-W14", "2026-W01", "2026-W02"],
        "month": ["2026-03", "2027-01", None, "2026-04", "2026-01", "2026-01"],
        "quarter": ["2026-Q1", "2027-Q1", None, "2026-Q2", "2026-Q1", "2026-Q1"],
        "year": ["2026", "2027", None, "2026", "2026", "2026"],
    }
    for period, names in expected.items():
        study = audit(table, SEX, f'prediction hired favorable "yes" over {period}(day)')

        def named(batch, over=study.over):
            periods = batch.periods(over)
            assert list(periods.keys) == sorted(periods.keys)
            return [periods.names[code] if code >= 0 else None for code in periods.codes]

        assert stream(study, named)[0] == names
