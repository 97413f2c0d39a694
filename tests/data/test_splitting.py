import numpy as np
import pytest

from fairml.data import load, split
from fairml.errors import FairMLError
from fairml.spec import Compare, Dataset, Folds, Label, OneOf, Protected, Source, Split
from fairml.spec.clauses import SmallGroups

ROWS = "y,g,who,t\n" + "".join(
    f"{n % 2},{'ab'[n % 10 < 2]},{n // 3},{(n * 37) % 101}\n" for n in range(101)
)
ROLES = {"label": Label("y", OneOf(1)), "protected": [Protected("g")]}


def as_lists(parts):
    return {part: rows.tolist() for part, rows in parts.items()}


def test_the_default_is_numpys_permutation_cut_as_aif360_does(read):
    order = np.random.RandomState(7).permutation(101).tolist()
    (parts,) = split(read(ROWS, **ROLES), 7)
    assert as_lists(parts) == {"train": order[:60], "validation": order[60:80], "test": order[80:]}


def test_then_shuffles_the_remainder_from_the_same_stream(declare):
    clauses = "label y favorable 1 split train 70% then validation 50%, test 50%"
    stream = np.random.RandomState(0)
    order = stream.permutation(101)
    rest = order[70:][stream.permutation(31)].tolist()
    expected = {"train": order[:70].tolist(), "validation": rest[:15], "test": rest[15:]}
    assert as_lists(split(load(declare(ROWS, clauses)), 0)[0]) == expected


def test_in_order_and_by(declare):
    data = load(declare(ROWS, "label y favorable 1 split train 50%, test 50% in order"))
    assert split(data, 3)[0]["train"].tolist() == list(range(50))
    data = load(declare(ROWS, "label y favorable 1 split train 50%, test 50% by t"))
    assert data.table["t"][split(data, 3)[0]["test"]].tolist() == list(range(50, 101))


def test_by_takes_periods_and_refuses_other_text(read):
    rule = Split({"train": 50, "test": 50}, by="t")
    assert split(read("t\n2024-10\n2024-9\n", split=rule), 0)[0]["train"].tolist() == [1]
    with pytest.raises(FairMLError, match="needs numbers or dates"):
        split(read("t\nJanuary\nApril\n", split=rule), 0)


@pytest.mark.parametrize("seed", range(3))
def test_stratified_gives_each_part_its_share_of_every_label_and_group(read, seed):
    data = read(ROWS, **ROLES, split=Split({"train": 70, "test": 30}, order="stratified"))
    strata = data.table.groupby(["y", "g"]).size()
    test = data.table.iloc[split(data, seed)[0]["test"]].groupby(["y", "g"]).size()
    assert ((test - 0.3 * strata).abs() <= 1).all()


def test_folds_test_every_row_once_and_validate_on_the_next(declare):
    rounds = split(load(declare(ROWS, "label y favorable 1 split 5 folds with validation")), 0)
    assert sorted(np.concatenate([parts["test"] for parts in rounds])) == list(range(101))
    for parts, following in zip(rounds, rounds[1:] + rounds[:1], strict=True):
        assert parts["validation"].tolist() == following["test"].tolist()
        assert sorted(np.concatenate(list(parts.values()))) == list(range(101))


@pytest.mark.parametrize(
    "rule",
    [
        Split({"train": 60}, {"validation": 50, "test": 50}),
        Split({"train": 70, "test": 30}, order="stratified"),
        Split({"train": 70, "test": 30}, by="t"),
        Folds(4),
    ],
)
def test_a_units_rows_stay_in_one_part(read, rule):
    data = read(ROWS, **ROLES, unit="who", split=rule)
    for parts in split(data, 1):
        units = [set(data.table["who"][rows]) for rows in parts.values()]
        assert sum(map(len, units)) == len(set.union(*units)) == 34
        assert sum(map(len, parts.values())) == 101


def test_units_that_blur_a_split_in_time_are_pointed_out(read):
    rule = Split({"train": 50, "test": 50}, by="t")
    data = read("who,t\na,1\nb,2\na,3\nb,4\n", unit="who", split=rule)
    for seed in (0, 1):
        split(data, seed)
    assert [warning[:25] for warning in data.warnings] == ["1 training rows are later"]


def test_files_with_a_part_go_to_it(write):
    sources = [
        Source(write(ROWS)),
        Source(write(ROWS.replace(",a,", ",c,").replace(",b,", ",d,"), "later.csv"), part="test"),
    ]
    rule = Split({"train": 75, "validation": 25})
    (parts,) = split(load(Dataset(name="d", sources=sources, split=rule)), 0)
    assert parts["test"].tolist() == list(range(101, 202))
    assert (len(parts["train"]), len(parts["validation"])) == (75, 26)
    with pytest.raises(FairMLError, match=r"later\.csv, line 2.*another part"):
        split(load(Dataset(name="d", sources=sources, split=rule, unit="who")), 0)


def test_a_group_absent_from_a_part_is_refused_unless_it_is_ignored(read):
    data = read(ROWS + "1,rare,0,0\n", **ROLES)
    with pytest.raises(FairMLError, match='"rare" of "g" has 1 rows, and none is in the'):
        split(data, 0, [("g",)])
    assert split(data, 0, [("g",)], SmallGroups(rows=2))


def test_an_empty_side_or_part_is_refused(read):
    data = read(ROWS, protected=[Protected("t", Compare(">", 500))])
    with pytest.raises(FairMLError, match='is privileged by "t"'):
        split(data, 0, [("t",)])
    with pytest.raises(FairMLError, match="validation part"):
        split(read("n\n1\n2\n"), 0)
