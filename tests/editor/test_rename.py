import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

pytestmark = pytest.mark.asyncio(loop_scope="session")

BASE = """dataset loans { // loans, band
  source "loans.csv"
  label decision favorable "approved"
  derive band = if age < 30 then "band" else "loans"
  protected Band
  drop na*
}
"""
USER = """import "../base.fairml"
dataset recent extends loans { derive band = grade }
audit a on recent { protect band metrics disparate_impact(within = `band`) }
"""
UNRELATED = 'dataset loans { source "loans.csv" derive band = 1 }\naudit a on loans {}'


async def renamed(file, new):
    params = types.RenameParams(**file.at, new_name=new)
    return (await file.client.text_document_rename_async(params)).changes


@pytest.fixture
def user(editor):
    (editor.folder / "base.fairml").write_text(BASE)
    (editor.folder / "unrelated.fairml").write_text(UNRELATED)
    (editor.folder / "studies").mkdir()
    (path := editor.folder / "studies" / "user.fairml").write_text(USER)
    return path


async def test_a_dataset_is_renamed_in_the_files_that_import_it(editor, user):
    file = await editor.open(BASE.replace("loans {", "lo‸ans {"), "base.fairml")
    changes = await renamed(file, "credit")
    assert set(changes) == {file.uri, user.as_uri()}
    assert file.edited(changes[file.uri]) == BASE.replace("loans {", "credit {")
    assert file.edited(changes[user.as_uri()], USER) == USER.replace("loans", "credit")


async def test_a_column_is_renamed_with_its_overrides_and_in_unsaved_text(editor, user):
    base = await editor.open("// Not saved yet.\n" + BASE, "base.fairml")
    file = await editor.open(USER.replace("protect band", "protect b‸and"), "studies/user.fairml")
    prepare = types.PrepareRenameParams(**file.at)
    assert file.within(await editor.client.text_document_prepare_rename_async(prepare)) == "band"
    changes = await renamed(file, "age group")
    assert set(changes) == {file.uri, base.uri}
    assert file.edited(changes[file.uri]) == USER.replace("`", "").replace("band", "`age group`")
    expected = base.text.replace("band =", "`age group` =").replace("Band", "`age group`")
    assert base.edited(changes[base.uri]) == expected


async def test_a_study_is_renamed_alone(editor):
    file = await editor.open("dataset a {}\naudit a‸ on a {}")
    assert file.edited((await renamed(file, "b"))[file.uri]) == "dataset a {}\naudit b on a {}"


@pytest.mark.parametrize(
    ("text", "new", "reason"),
    [
        (BASE.replace("age", "a‸ge"), "years", "from the data file"),
        (BASE.replace("label", "la‸bel"), "x", "Only datasets"),
        (BASE.replace("Band", "B‸and"), "REGION", "already a column"),
        (BASE.replace("Band", "B‸and"), "nation", "what `na\\*` matches"),
        (BASE.replace("loans {", "‸loans {"), "my loans", "cannot be the name"),
        (BASE.replace("loans {", "‸loans {"), "recent", "user.fairml already has a dataset"),
        (BASE.replace("Band", "B‸and\n  where band >"), "x", "syntax errors in base.fairml"),
        ("import std.german\naudit a on ger‸man {}", "mine", "FairML ships"),
    ],
)
async def test_a_rename_that_would_break_a_model_is_refused(editor, user, text, new, reason):
    file = await editor.open(text, "base.fairml")
    with pytest.raises(JsonRpcException, match=reason):
        await renamed(file, new)


@pytest.mark.parametrize("name", ["prod", "race"])
async def test_a_model_or_an_estimated_group_is_renamed_where_it_is_used(editor, name):
    text = """dataset d { source "loans.csv" model prod
    protected race probabilities(a = age, b = grade) }
    audit a on d { protect race prediction prod favorable > 0.5 among prod < 1 }"""
    file = await editor.open(text.replace(name, f"{name[0]}‸{name[1:]}", 1))
    assert file.edited((await renamed(file, "other"))[file.uri]) == text.replace(name, "other")
