import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing

from fairml.data import Encoder, load
from fairml.errors import FairMLError
from fairml.saving.old_encoder import encoder_from
from fairml.spec import Label, OneOf, Protected

ROWS = """case_id,g,x,job,code,y
A1,f,1,nurse,2,no
A2,m,3,Clerk,10,yes
A3,m,,nurse,2,yes
A4,f,8,,2,no
A5,f,900,pilot,3,yes
"""
TRAIN, ALL = np.arange(4), np.arange(5)
CLAUSES = {
    "label": Label("y", OneOf("yes")),
    "protected": [Protected("g", OneOf("m"))],
    "categorical": ["code"],
    "drop": ["case_id"],
}
# x has the median 3, and job a level for its blank; pilot and code 3 are not in train.
UNSCALED = np.array(
    [
        [1, 0, 1, 0, 1, 0],
        [3, 1, 0, 0, 0, 1],
        [3, 0, 1, 0, 1, 0],
        [8, 0, 0, 1, 1, 0],
        [900, 0, 0, 0, 0, 0],
    ],
    float,
)


@pytest.fixture
def data(read):
    return read(ROWS, **CLAUSES)


@pytest.fixture
def encoder(data):
    return pickle.loads(pickle.dumps(Encoder.fit(data, TRAIN, [("g",)], "none", 0)))


def test_it_learns_from_train_alone(data, encoder):
    rows = encoder.rows(data, ALL)
    names = ["x", "job=Clerk", "job=nurse", "job=(blank)", "code=2", "code=10"]
    assert [column.name for column in rows.columns] == names
    np.testing.assert_array_equal(rows.features, UNSCALED)
    assert (rows.y.tolist(), rows.side.tolist()) == ([0, 1, 1, 0, 1], [0, 1, 1, 0, 0])
    assert encoder.imputed == {"x": 1, "job": 1}
    assert encoder.decode(np.array([1, 0])).tolist() == ["yes", "no"]
    assert b"pilot" not in pickle.dumps(encoder)


@pytest.mark.parametrize(
    ("scale", "scaler", "width"),
    [
        (None, preprocessing.StandardScaler, 1),
        ("standard", preprocessing.StandardScaler, 6),
        ("minmax", preprocessing.MinMaxScaler, 6),
        ("maxabs", preprocessing.MaxAbsScaler, 6),
    ],
)
def test_scaling_is_scikit_learns(data, scale, scaler, width):
    expected = UNSCALED.copy()
    expected[:, :width] = scaler().fit(UNSCALED[:4, :width]).transform(UNSCALED[:, :width])
    np.testing.assert_allclose(
        Encoder.fit(data, TRAIN, (), scale).rows(data, ALL).features, expected
    )


def test_rows_hold_nothing_of_the_label_and_no_identifier(declare):
    clauses = 'derive won = y == "yes" derive lost = not won label won favorable true drop case_id'
    data = load(declare(ROWS, clauses), also=["lost"])
    assert set(Encoder.fit(data, TRAIN).rows(data, ALL).table) == {"g", "x", "job", "code"}


def test_keys_ignore_labels_format_case_and_column_order(data, encoder, read, write, tmp_path):
    keys = encoder.rows(data, ALL).keys.tolist()
    assert len(set(keys)) == 5
    flipped = read(ROWS.replace("3,yes", "3,no"), **CLAUSES)
    assert encoder.rows(flipped, ALL).keys.tolist() == keys
    frame = pd.read_csv(write(ROWS.upper())).drop(columns="Y").iloc[:, ::-1]
    frame.to_parquet(tmp_path / "new.parquet")
    for new in (frame, tmp_path / "new.parquet", write(frame.to_csv(sep=";", index=False))):
        rows = encoder.read(new)
        assert rows.keys.tolist() == keys
        np.testing.assert_array_equal(rows.features, UNSCALED)


def test_draws_follow_the_identifier_and_tell_identical_rows_apart(encoder):
    same = pd.DataFrame({"g": ["f"] * 3, "x": 1, "job": "nurse", "code": 2})
    assert len(set(encoder.read(same).keys)) == 3
    named = same.assign(case_id=["007", "8", "9"])
    assert (encoder.read(named.assign(x=5)).keys == encoder.read(named).keys).all()
    assert len({encoder.read(named[n : n + 1]).keys[0] for n in range(3)}) == 3
    assert encoder.identify(named)["case_id"].tolist() == ["007", "8", "9"]


def test_new_rows_are_prepared_but_not_filtered(declare, write):
    dataset = declare(ROWS, 'label y favorable "yes" derive z = x * 2 where x < 100 features z')
    encoder = Encoder.fit(load(dataset), np.arange(3), [("g",)], "none")
    rows = encoder.read(write("x\n500\nNA\n", "new.csv"))
    assert (rows.features.ravel().tolist(), rows.label) == ([1000, 6], None)


def test_new_rows_may_lack_the_group_but_no_feature(encoder):
    new = pd.DataFrame({"x": [1], "job": ["nurse"], "code": [2]})
    assert (encoder.absent(new), encoder.read(new).group.tolist()) == (("g",), [-1])
    unseen = encoder.read(new.assign(g="x"))
    assert (unseen.group.tolist(), unseen.side.tolist()) == ([-1], [0])
    with pytest.raises(FairMLError, match='no column "x"'):
        encoder.read(new.drop(columns="x"))
    with pytest.raises(FairMLError, match=r'row 1, column "x": "many" .* or leave the cell empty'):
        encoder.read(new.assign(x="many"))


def test_new_rows_without_a_header_take_the_datasets_columns(read, write):
    data = read("1,a,yes\n2,b,no\n", columns=["x", "job", "y"], label=CLAUSES["label"])
    encoder = Encoder.fit(data, np.arange(2), (), "none")
    for content in ("5,b,no\n", "5,b\n", "job,x\nb,5\n"):
        assert encoder.read(write(content, "new.csv")).features.tolist() == [[5, 0, 1]]


def test_true_and_false_are_one_and_zero(read):
    encoder = Encoder.fit(read("flag\nTrue\nFalse\nTrue\n1\n"), np.arange(4))
    assert [column.level for column in encoder.columns] == ["False", "True"]
    assert encoder.read(pd.DataFrame({"flag": [1, 0]})).features.tolist() == [[0, 1], [1, 0]]


def test_rows_carry_their_unit(read):
    data = read("who,x\na,1\nb,2\na,3\n", unit="who")
    assert Encoder.fit(data, np.arange(3)).rows(data, np.array([2, 1, 0])).unit.tolist() == [
        0,
        1,
        0,
    ]


def test_lists_must_keep_their_length(read, tmp_path):
    pd.DataFrame({"emb": [[1.0, 2.0], [3.0, 4.0]]}).to_parquet(tmp_path / "t.parquet")
    encoder = Encoder.fit(read(tmp_path / "t.parquet"), np.arange(2), (), "none")
    assert encoder.read(pd.DataFrame({"emb": [[5, 6]]})).features.tolist() == [[5, 6]]
    for wrong in ([5], [5, 6, 7]):
        with pytest.raises(FairMLError, match="emb"):
            encoder.read(pd.DataFrame({"emb": [wrong]}))


def test_one_hot_columns_are_bounded(read):
    data = read("c\n" + "".join(f"v{n}\n" for n in range(3000)), categorical=["c"])
    assert len(Encoder.fit(data, np.arange(3000)).columns) == 500
    assert "500 commonest" in data.warnings[0]


def test_another_dataset_needs_the_same_classes(read):
    label = Label("y", task="multiclass")
    encoder = Encoder.fit(read("x,y\n1,a\n2,b\n3,c\n", label=label), np.arange(3))
    with pytest.raises(FairMLError, match="the same classes"):
        encoder.rows(read("x,y\n1,b\n2,c\n", label=label), np.arange(2))


def test_a_blank_that_training_never_had_is_none_of_the_levels(data):
    encoder = Encoder.fit(data, np.arange(3), (), "none")
    assert encoder.rows(data, np.array([3])).features.tolist() == [[8, 0, 0, 1, 0]]


@pytest.mark.parametrize("scale", [None, "none", "maxabs", "standard"])
def test_a_large_matrix_of_many_levels_is_sparse_with_the_same_numbers(read, monkeypatch, scale):
    data = read("x,c\n" + "".join(f"{n % 7},v{n % 50}\n" for n in range(2000)))
    train, held_out = np.arange(1500), np.arange(1500, 2000)
    dense = Encoder.fit(data, train, (), scale).rows(data, held_out)
    monkeypatch.setattr("fairml.data.matrix.LARGE_CELLS", 20_000)
    encoder = Encoder.fit(data, train, (), scale)
    rows = encoder.rows(data, held_out).read_only()
    # Centring leaves no zeros.
    assert (dense.is_sparse, rows.is_sparse) == (False, scale != "standard")
    np.testing.assert_allclose(rows.features, dense.features, atol=1e-12)
    np.testing.assert_allclose(rows.take(np.array([5, 5])).features, dense.features[[5, 5]])
    means = encoder.rows(data, train).features.mean(axis=0)
    np.testing.assert_allclose(encoder.means, means, atol=1e-12)
    assert "features" not in vars(pickle.loads(pickle.dumps(rows))) or not rows.is_sparse


def test_rows_carry_every_grouping_and_their_intersection(read):
    protected = [Protected("g", OneOf("m")), Protected("r", OneOf("w"))]
    data = read("g,r,x\nf,b,1\nm,w,5\nm,b,2\nf,,4\n", protected=protected)
    rows = Encoder.fit(data, TRAIN, [("g",), ("r",)]).rows(data, TRAIN).take(np.array([3, 1, 2]))
    assert [(one.name, one.names, one.codes.tolist()) for one in rows.groupings] == [
        ("g", ("f", "m"), [0, 1, 1]),
        ("r", ("b", "w"), [-1, 1, 0]),
    ]
    assert rows.group_names == ("f * b", "m * b", "m * w")
    assert (rows.group.tolist(), rows.side.tolist()) == ([-1, 2, 1], [-1, 1, 0])
    first = Encoder.fit(data, TRAIN, [("g",), ("r",)], intersect=False).rows(data, TRAIN)
    assert first.group_names == ("f", "m")


def test_an_encoder_of_format_1_still_counts_a_blank_as_the_commonest_level(data, encoder):
    levels = SimpleNamespace(source="job", names=("Clerk", "nurse"), commonest=1)
    numbers = {"medians": np.array([3.0]), "shift": np.array([1.0]), "spread": np.array([2.0])}
    stored = {
        "matrix": SimpleNamespace(numbers=("x",), categories=(levels,), **numbers),
        "attributes": ("g",),
        "groups": {((np.inf, "f"),): "f", ((np.inf, "m"),): "m"},
    }
    rows = encoder_from(vars(encoder) | stored).rows(data, np.array([2, 3]))
    assert (rows.features.tolist(), rows.group.tolist()) == ([[1, 0, 1], [3.5, 0, 1]], [1, 0])


def test_rows_carry_estimated_groups_also_when_new(read):
    race = Protected("race", OneOf("w"), probabilities={"b": "p_b", "w": "p_w"})
    data = read("p_b,p_w,x\n0.8,0.2,1\n0.1,0.9,5\n0.4,0.6,2\n", protected=[race])
    encoder = Encoder.fit(data, np.arange(3), [("race",)])
    (groups,) = encoder.rows(data, np.array([2, 0])).groupings
    assert (groups.probabilities.tolist(), groups.sides) == ([[0.4, 0.6], [0.8, 0.2]], (0, 1))
    (new,) = encoder.read({"x": [1, 2], "p_b": [0.75, None], "p_w": [0.25, None]}).groupings
    assert (new.probabilities.tolist(), new.codes.tolist()) == ([[0.75, 0.25], [0, 0]], [0, -1])
    assert encoder.absent({"x": 1}) == ("p_b", "p_w")
