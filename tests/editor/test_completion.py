import re

import pytest
from lsprotocol import types

pytestmark = pytest.mark.asyncio(loop_scope="session")

LOANS = """dataset loans {
  source "loans.csv"
  label decision favorable "approved"
  protected sex privileged "male"
}
"""
COLUMNS = ["name", "sex", "age", "`hours-per-week`", "region", "grade", "decision"]


def dataset(clause):
    """The source comes last and the block is left open, as while typing."""
    return f'dataset loans {{\n  {clause}\n  missing "?"\n  source "loans.csv"\n'


def study(clause, kind="experiment"):
    return f"{LOANS}{kind} e on loans {{\n  {clause}\n}}\n"


async def labels(editor, text):
    return list(await (await editor.open(text)).completions())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("‸", ["dataset", "experiment", "audit", "import"]),
        (LOANS + "exp‸", ["dataset", "experiment", "audit", "import"]),
        (LOANS + "experiment e ‸", ["on"]),
        (dataset("label ‸"), COLUMNS),
        (dataset("label dec‸ favorable"), COLUMNS),
        (dataset("drop name,\n    sex, ‸"), COLUMNS[2:]),
        (dataset("drop name,\n    ‸"), COLUMNS[1:]),
        (dataset("label decision ‸"), ["favorable", "multiclass", "continuous", "out of"]),
        (dataset("label decision favorable ‸"), ['"approved"', '"refused"', "in"]),
        (dataset('LABEL Decision favorable "‸"'), ['"approved"', '"refused"']),
        (dataset('protected sex privileged "ma‸'), ['"female"', '"male"']),
        (dataset('protected sex privileged "male" unprivileged "‸"'), ['"female"']),
        (dataset('protected region privileged "‸"'), ['"EU"', '"US"']),
        (dataset("protected grade privileged ‸"), ["0", "1", "in"]),
        # The ages are 20 to 60.
        (dataset("protected age privileged ‸"), [">= 40", "> 40", "<= 40", "< 40", "in"]),
        (dataset("protected age privileged 4‸"), []),
        (dataset("protected name privileged ‸"), ["in"]),
        (dataset('where age > 1 and region not in ["EU", "‸"]'), ['"EU"', '"US"']),
        (
            dataset('derive b = if age > 9 then "x" else "y" protected b privileged "‸"'),
            ['"x"', '"y"'],
        ),
        (dataset("split train 50%, test 50% ‸"), ["then", "stratified", "in", "by"]),
        (dataset("columns a, ‸"), []),
        (dataset("// label ‸"), []),
        (dataset("/* label ‸"), []),
        (dataset('label decision favorable "approved"‸'), []),
        (dataset("where " + "(" * 500 + "‸"), []),
        (dataset("missing 3 in ‸"), COLUMNS),
        (dataset("model ‸"), []),
        (dataset("model prod ‸"), ["from"]),
        (dataset("model prod text ‸"), [*COLUMNS, "prod"]),
        (dataset("text name embed ‸"), ['"sentence-transformers/all-MiniLM-L6-v2"']),
        (dataset("protected race probabilities(white = ‸"), COLUMNS),
        (study("forbid ‸"), ["protected at decision", "random decisions"]),
        (study("require accuracy >= ‸"), ["baseline"]),
        (study("over ‸"), [*COLUMNS, "week", "month", "quarter", "year"]),
        (study("over month(‸"), COLUMNS),
        (study('prediction grade favorable 1 among sex == "‸"'), ['"female"', '"male"']),
        (study("protect sex * ‸"), ["sex"]),
        (study("scale ‸"), ["standard", "minmax", "maxabs", "none"]),
        (study("select ‸"), ["max", "min", "closest"]),
        (study("require disparate_impact ‸"), ["in 0.8..1.25", "in"]),
        (study("metrics accuracy(‸"), ["within"]),
        (study("metrics accuracy(within = ‸)"), COLUMNS),
        (
            study("prediction grade favorable ‸", "audit"),
            ["0", "1", "above", "top", "bottom", "in"],
        ),
        (study("classifier LogisticRegression(fit_intercept = ‸"), ["true", "false", "sweep"]),
        ('dataset d { source "loans.csv" label grade multiclass protected ‸ }', COLUMNS),
    ],
)
async def test_exactly_what_fits_is_offered(editor, text, expected):
    assert await labels(editor, text) == expected


@pytest.mark.parametrize(
    ("text", "offered", "withheld"),
    [
        (dataset("‸"), {"label", "where", "split"}, {"classifier", "dataset"}),
        (study("‸"), {"classifier", "require"}, {"source", "regressor", "analyse"}),
        (study("‸", "audit"), {"prediction", "require"}, {"classifier", "mitigation"}),
        (study("classifier ‸"), {"LogisticRegression"}, {"Ridge", "Reweighing"}),
        (study("mitigation ‸"), {"auto", "Reweighing", "RejectOption"}, {"SVC"}),
        (study("mitigation Reweighing then ‸"), {"RejectOption"}, {"auto"}),
        (study("prepare ‸"), {"Reweighing"}, {"RejectOption"}),
        (study('about tool = "T", ‸'), {"auditor"}, {"tool", "sex"}),
        (study("analyze ‸"), {"SubgroupScan"}, {"Reweighing"}),
        (study("metrics accuracy, ‸"), {"disparate_impact"}, {"accuracy", "r2"}),
        (study("threshold max ‸"), {"balanced_accuracy"}, {"SVC"}),
        (study("metrics ‸").replace(' privileged "male"', ""), {"recall"}, {"disparate_impact"}),
        (study("classifier SVC(C = 1,\n    ‸)"), {"kernel"}, {"C", "seed"}),
        (study("mitigation GridSearch(constraint = sweep [‸"), {"equalized_odds"}, {"sex"}),
        (study("oops = = 1\n  mitigation ‸\n  require"), {"Reweighing"}, set()),
        (dataset("where age > 18 and ‸"), {"region", "date", "not"}, {"label"}),
        ('dataset d { source "loans.csv"(‸', {"skip", "separator"}, {"sex"}),
        (LOANS + "experiment e on ‸", {"loans", "german", "meps_2015"}, {"meps"}),
        (LOANS + "audit a on ‸ {\n  seed 1\n}\n", {"loans"}, set()),
        ("audit a on\n" + LOANS + "dataset more extends ‸", {"loans"}, {"more"}),
        ("audit on loans {\n  ‸", {"prediction"}, {"source"}),
        ("import std.ger‸", {"std.german"}, set()),
    ],
)
async def test_suggestions_follow_the_clause_and_the_block(editor, text, offered, withheld):
    found = set(await labels(editor, text))
    assert offered <= found
    assert not withheld & found


async def test_the_clauses_that_a_block_lacks_come_first(editor):
    text = 'dataset d {\n  source "loans.csv"\n  ‸\n}'
    assert (await labels(editor, text))[:2] == ["label", "protected"]


async def test_paths_go_folder_by_folder(editor):
    (editor.folder / "old $data").mkdir()
    (editor.folder / "old $data" / "2023.csv").touch()
    (editor.folder / "common.fairml").touch()
    file = await editor.open("dataset d { source ‸")
    items = await file.completions()
    assert list(items) == ['"loans.csv"', '"old $data/"']
    assert items['"old $data/"'].text_edit.new_text == r'"old \$data/$0"'

    await file.set('dataset d { source "old $data/‸" }')
    [item] = (await file.completions()).values()
    assert file.edited([item.text_edit]) == 'dataset d { source "old $data/2023.csv" }'

    await file.set('import "‸"')
    assert list(await file.completions()) == ['"common.fairml"', '"old $data/"']


async def test_columns_come_through_imports_and_extends(editor):
    (editor.folder / "shared").mkdir()
    (editor.folder / "shared" / "base.fairml").write_text(LOANS.replace('"loans', '"../loans'))
    text = 'import "shared/base.fairml"\ndataset b extends loans {\n  derive x = 1\n  drop ‸\n}'
    assert await labels(editor, text) == [*COLUMNS, "x"]


async def test_choosing_a_shipped_dataset_imports_it(editor):
    file = await editor.open("audit a on ger‸ {}")
    item = (await file.completions())["german"]
    edited = file.edited([item.text_edit, *item.additional_text_edits])
    assert edited == "import std.german\naudit a on german {}"


async def test_a_name_after_an_emoji_is_replaced_whole(editor):
    file = await editor.open(dataset("/* 🙂🙂 */ drop hou‸rs"))
    item = (await file.completions())["`hours-per-week`"]
    assert file.within(item.text_edit.range) == "hours"
    assert item.detail == "numbers from 30 to 49"


async def test_indenting_opens_no_list(editor):
    file = await editor.open(dataset("‸"))
    space = types.CompletionContext(types.CompletionTriggerKind.TriggerCharacter, " ")
    assert await file.completions(context=space) == {}


async def test_choosing_from_the_lists_alone_gives_a_correct_model(editor):
    file = await editor.open("‸")
    lines = [
        ["dataset", '"loans.csv"'],
        ["label", "decision", "favorable", '"approved"'],
        ["protected", "sex", "privileged", '"male"'],
        ["drop", "name"],
        ["experiment", "classifier", "LogisticRegression"],
        ["mitigation", "Reweighing"],
        ["require", "disparate_impact", "in 0.8..1.25"],
    ]
    for line in lines:
        if line[0] == "experiment":
            await file.set(file.text + "\n‸")
        elif line[0] != "dataset":
            await file.set(file.text.removesuffix("}") + "\t‸\n}")
        for place, label in enumerate(line, 1):
            item = (await file.completions())[label]
            if item.insert_text_format != types.InsertTextFormat.Snippet:
                assert bool(item.command) == (place < len(line))
            written = re.sub(r"\$\{\d:(.*?)\}", r"\1", item.text_edit.new_text)
            written = written.replace("$0", "‸") if "$0" in written else written + "‸"
            await file.set(file.edited([types.TextEdit(item.text_edit.range, written)]))
    assert "experiment mitigations on data {" in file.text
    assert file.diagnostics == []
