"""Labels, groups, features and the checks on the whole of the data."""

from collections import Counter

import pytest

from fairml.data import load, load_for, proxies, stream
from fairml.errors import FairMLError
from fairml.spec import (
    Audit,
    Between,
    Compare,
    Dataset,
    Decisions,
    Label,
    OneOf,
    Protected,
    Sample,
    Source,
)

PEOPLE = """g,age,y,w
male,20,1,1
Male ,30,0.0,2
Male,40,1.0,1
Female,50,2,0
other,,0,1
,20,1,1
Female,30,,1
"""
LABEL = Label("y", OneOf(1, 2))


def members(grouping):
    return [grouping.names[code] if code >= 0 else None for code in grouping.codes]


def test_labels_counts_and_spelling(read):
    data = read(PEOPLE, label=LABEL, protected=[Protected("g", OneOf("MALE"))], weight="w")
    assert data.label.tolist() == [1, 0, 1, 1, 0, 1]
    assert data.weight.tolist() == [1, 2, 1, 0, 1, 1]
    assert data.classes == (0, "1, 2")
    assert data.counts == {
        "read": 7,
        "filtered": 0,
        "undecided": 0,
        "unlabelled": 1,
        "used": 6,
        "used_without_label": 0,
        "unknown": {"g": 1},
    }
    grouping = data.grouping(("g",))
    assert members(grouping) == ["Male", "Male", "Male", "Female", "other", None]
    assert grouping.row_sides.tolist() == [1, 1, 1, 0, 0, -1]


def test_sides_of_comparisons_and_intersections(read):
    protected = [
        Protected("g", OneOf("male"), OneOf("female")),
        Protected("age", Compare(">=", 40), Between(25, 35)),
        Protected("w"),
    ]
    data = read(PEOPLE, protected=protected)
    ages = ["neither", "25 to 35", ">= 40", ">= 40", None, "neither", "25 to 35"]
    assert members(data.grouping(("age",))) == ages
    both = data.grouping(("g", "age"))
    assert (both.name, members(both)[2], members(both)[4]) == ("g * age", "Male * >= 40", None)
    assert both.row_sides.tolist() == [-1, 0, 1, 0, -1, -1, 0]
    assert data.grouping(("g", "w")).sides is None
    assert data.grouping(("w",)).names == ("0", "1", "2")


def test_multiclass_and_continuous_labels(read):
    data = read("y\n10\n9\n10\n2\n", label=Label("y", task="multiclass"))
    assert (data.classes, data.label.tolist()) == ((2, 9, 10), [2, 1, 2, 0])
    assert read("y\n1.5\n2\n", label=Label("y", task="regression")).label.tolist() == [1.5, 2]


@pytest.mark.parametrize(
    ("content", "clauses", "message"),
    [
        (PEOPLE, {"label": Label("y", OneOf(7))}, 'no value "7". Its values are "0", "1", "2"'),
        (PEOPLE, {"protected": [Protected("g", OneOf("m"))]}, '"Female", "Male", "other"'),
        (PEOPLE, {"label": Label("y", Compare(">", 5))}, "one class: no row is favourable"),
        (PEOPLE, {"label": Label("g", task="regression")}, 'line 2, column "g"'),
        (PEOPLE, {"label": Label("why")}, 'no column "why"'),
        (PEOPLE.replace(",2\n", ",-2\n"), {"weight": "w"}, "line 3.*weight -2 is negative"),
        (PEOPLE, {"weight": "age"}, "line 6.*weight is missing"),
        ("w\n0\n0\n", {"weight": "w"}, "only zeros"),
        ("y\n>50K\n>50K.\n<=50K\n", {"label": Label("y", OneOf(">50K"))}, "Name both"),
        (
            "g\nNon-binary\nnonbinary\nx\n",
            {"protected": [Protected("g", OneOf("nonbinary"))]},
            "both",
        ),
        (PEOPLE, {"label": LABEL, "features": ["y"]}, "cannot be a feature"),
        (PEOPLE, {"drop": ["emb_*"]}, 'no column "emb_'),
    ],
)
def test_faults(read, content, clauses, message):
    with pytest.raises(FairMLError, match=message):
        read(content, **clauses)


def test_near_identical_values_are_fine_when_both_are_named_or_they_differ_in_sign(read):
    data = read("y\n>50K\n>50K.\n>50K\n<=50K\n", label=Label("y", OneOf(">50K", ">50K.")))
    assert (data.label.tolist(), data.classes) == ([1, 1, 1, 0], ("<=50K", ">50K"))
    assert read("y\nA\nA-\nA+\n", label=Label("y", OneOf("A"))).label.tolist() == [1, 0, 0]
    assert "nearly the same" in read("g\nAsian\nAsian.\n", protected=[Protected("g")]).warnings[0]


def test_a_label_that_looks_missing_is_an_outcome_and_is_pointed_out(read):
    data = read("y\nyes\nno\nNone\n", label=Label("y", OneOf("yes")))
    assert data.label.tolist() == [1, 0, 0]
    assert '"None" counts as an outcome' in data.warnings[0]


@pytest.mark.parametrize("other", ["Y", "TRUE"])
def test_another_spelling_of_the_favourable_value_is_refused(read, declare, other):
    content = f"y,g\nYes,a\nNo,a\n{other},b\n"
    with pytest.raises(FairMLError, match=f'both "Yes" and "{other}"'):
        read(content, label=Label("y", OneOf("yes")))
    assert read(content, label=Label("y", OneOf("yes", other))).label.tolist() == [1, 0, 1]
    won = f'derive won = y == "yes" and y != "{other}"'
    apart = declare(content, f"{won} label won favorable true")
    assert load(apart).label.tolist() == [1, 0, 0]


@pytest.mark.parametrize("values", ["Yes No Withdrawn", "Yes Ye"])
def test_unlike_values_and_the_only_two_are_no_respelling(read, values):
    data = read("\n".join(["y", *values.split()]), label=Label("y", OneOf("yes")))
    assert (data.label.sum(), data.warnings) == (1, [])


def test_a_failed_formula_is_no_outcome(read):
    content, label = "y\nyes\nno\n#REF!\n", Label("y", OneOf("yes"))
    with pytest.raises(FairMLError, match='line 4, column "y": "#REF!" is a spreadsheet'):
        read(content, label=label)
    assert read(content, label=label, missing=["#REF!"]).label.tolist() == [1, 0]


def test_a_file_that_spells_the_sides_its_own_way_is_refused(write):
    def dataset(second, **clauses):
        sources = [Source(write("y\nyes\nno\n")), Source(write(second, "b.csv"))]
        return Dataset(name="d", sources=sources, **clauses)

    message, yes = r'b\.csv, column "y": it holds "N", "Y"', OneOf("yes")
    for clauses in ({"label": Label("y", yes)}, {"protected": [Protected("y", yes)]}):
        with pytest.raises(FairMLError, match=message):
            load(dataset("y\nY\nN\n", **clauses))
    with pytest.raises(FairMLError, match=message):
        judged = {"protect": [], "metrics": [], "predictions": [Decisions("y", yes)]}
        load_for(Audit(name="a", dataset=dataset("y\nY\nN\n"), **judged))
    assert load(dataset("y\nY\nN\n", label=Label("y", OneOf("yes", "y")))).label.sum() == 2
    assert load(dataset("y\nwithdrawn\n", label=Label("y", yes))).label.sum() == 1


def test_overlapping_sides_are_refused(read):
    protected = [Protected("age", Compare(">=", 30), Compare("<=", 30))]
    data = read(PEOPLE, only=[], protected=protected)
    with pytest.raises(FairMLError, match='"30" is both privileged and unprivileged'):
        data.grouping(("age",))


def test_the_values_of_an_identifying_column_are_never_listed(read):
    content = "who\n" + "".join(f"Person {n}\n" for n in range(50))
    with pytest.raises(FairMLError, match="not listed") as refusal:
        read(content, protected=[Protected("who", OneOf("nobody"))])
    assert "Person" not in str(refusal.value)


def test_too_many_groups_are_refused(read):
    data = read("n\n" + "".join(f"{n}\n" for n in range(1001)), protected=[Protected("n")])
    with pytest.raises(FairMLError, match="more than 1,000 groups"):
        data.grouping(("n",))


def test_a_missing_prediction_names_its_line_after_rows_were_left_out(read):
    data = read("y,p\n,1\n1,1\n0,\n", label=Label("y", OneOf(1)))
    with pytest.raises(FairMLError, match='line 4, column "p": the value is missing'):
        data.passes("p", OneOf(1))


LINEAGE = "g,score,status,x,w,who\na,1,m,1,1,p\nb,9,f,2,1,q\n"
DERIVES = """
derive y = score > 5  derive twice = score * 2  derive echo = not y  derive half = x / 2
derive sex = status == "m"  derive mixed = if sex then x else 0  derive twin = status != "f"
label y favorable true  protected sex  weight w  unit who
"""


@pytest.mark.parametrize(
    ("clause", "features", "reveals"),
    [
        ("", {"x", "half"}, False),
        ("drop x", {"half"}, False),
        ("reveal sex", {"x", "half", "sex"}, True),
        ("features twin", {"twin"}, True),
        ("features mixed", {"mixed"}, True),
        ("features h*, s*", {"half"}, False),
    ],
)
def test_features_follow_the_lineage(declare, clause, features, reveals):
    data = load(declare(LINEAGE, DERIVES + clause))
    assert (set(data.features), data.reveals_protected) == (features, reveals)


def test_identifiers_free_text_and_dates_make_no_features(read):
    rows = (
        f"{n},{7 * n},Note {n},2024-01-{n % 28 + 1:02},,T{n % 600},{n * n}\n" for n in range(1800)
    )
    content = "row,customer_id,note,day,blank,street,amount\n" + "".join(rows)
    data = read(content)
    assert data.features == ("amount",)
    for name in ("row", "customer_id", "note", "day", "blank", "street"):
        assert f'"{name}"' in " ".join(data.warnings)
    assert read(content, features=["day", "street", "note"]).features == ("day", "street")


def test_samples(read):
    content = "n,y\n" + "".join(f"{n},{int(n < 10)}\n" for n in range(50))
    label = Label("y", OneOf(1))
    data = read(content, label=label, sample=Sample(16, balanced=True))
    assert Counter(data.label.tolist()) == {0: 8, 1: 8}
    assert (data.counts["used"], data.counts["unsampled"]) == (16, 34)
    assert data.place(15).endswith(f"line {data.table['n'][15] + 2:.0f}")
    with pytest.raises(FairMLError, match='needs 15 rows of each label, and "1" has 10'):
        read(content, label=label, sample=Sample(30, balanced=True))


def test_proxies(read):
    # Within each half of x the groups split 3 to 1, so Cramér's V is 0.5.
    rows = "a,1,u,k\n" * 3 + "a,0,u,k\nb,1,v,k\n" + "b,0,v,k\n" * 3
    data = read("g,x,copy,same\n" + rows * 500, protected=[Protected("g")], reveal=["copy"])
    strengths = {record["feature"]: record["strength"] for record in proxies(data, ["g"])}
    assert strengths == pytest.approx({"copy": 1, "x": 0.5, "same": 0}, abs=1e-3)


@pytest.fixture
def streamed(write, monkeypatch):
    """Two files in small batches: the rows by group name, and the census."""
    monkeypatch.setattr("fairml.reading.table.BATCH_ROWS", 2)
    monkeypatch.setattr("fairml.reading.text_batches.BLOCK_BYTES", 24)

    def summarise(batch):
        assert len(batch) < 10 and batch.table["p"].dtype == float
        grouping = batch.grouping(("g",))
        return Counter(grouping.keys[code] for code in grouping.codes)

    def streamed(privileged):
        first = write("g,p\n" + "MALE,\n" * 9 + "MALE,1\n", "1.csv")
        second = write("p,g\n" + "1,Male\n" * 11 + "0,female\n", "2.csv")
        protected = [Protected("g", OneOf(privileged))]
        dataset = Dataset(name="d", sources=[Source(first), Source(second)], protected=protected)
        audit = Audit(name="a", dataset=dataset, protect=[("g",)], metrics=[], controls=["p"])
        rows, census = stream(audit, summarise)
        return {census.group_name(["g"], key): rows[key] for key in sorted(rows)}, census

    return streamed


def test_batches_add_up_to_the_whole(streamed):
    rows, census = streamed("female")
    assert list(rows.items()) == [("female", 1), ("Male", 21)]
    assert (census.counts["used"], len(census.files)) == (22, 2)


def test_batches_have_the_checks_of_the_whole(streamed):
    with pytest.raises(FairMLError, match=r'no value "man"\. Its values are "female", "Male"'):
        streamed("man")


def test_adult_has_its_published_counts(public_data):
    names = [*"abcdefghi", "sex", *"jklm", "income"]
    sources = [Source(public_data / "adult.data"), Source(public_data / "adult.test")]
    label = Label("income", OneOf(">50K", ">50K."))
    data = load(Dataset(name="adult", sources=sources, columns=names, label=label))
    assert len(data) == 48_842
    assert round(data.label.mean(), 4) == 0.2393
