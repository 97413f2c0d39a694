"""Diagnostics, fixes, hover, definition, outline, formatting and colours, over stdio."""

import socket

import pytest
from lsprotocol import types

pytestmark = pytest.mark.asyncio(loop_scope="session")

LOANS = """dataset loans {
  source "loans.csv"
  label decision favorable "approved"
  protected sex privileged "male"
  derive older = age >= 40
  drop name
}
"""


def study(clauses):
    return f"{LOANS}experiment e on loans {{\n  {clauses}\n}}\n"


async def fixes(file, diagnostic):
    context = types.CodeActionContext([diagnostic])
    params = types.CodeActionParams(file.identifier, diagnostic.range, context)
    return await file.client.text_document_code_action_async(params)


async def test_diagnostics_follow_the_typing(editor):
    file = await editor.open(study("classifier LogisticRegression"))
    assert file.diagnostics == []
    await file.set(study("classifier LogisticRegresion metrics acuracy"))
    assert [file.within(d.range) for d in file.diagnostics] == ["LogisticRegresion", "acuracy"]
    assert "Did you mean `LogisticRegression`?" in file.diagnostics[0].message
    await file.set("")
    assert all(d.range.end == types.Position(0, 0) for d in file.diagnostics)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("wrong", "right"),
    [("SVCC", "SVC"), ("max_itr", "max_iter"), ("decison", "decision"), ("labl", "label")],
)
async def test_a_quick_fix_repairs_exactly_the_name(editor, wrong, right, ending):
    correct = study("/* 🙂\f\u2028 */ classifier SVC(max_iter = 9)").replace("\n", ending)
    file = await editor.open(correct.replace(right, wrong))
    [diagnostic] = file.diagnostics
    assert file.within(diagnostic.range) == wrong
    [fix] = await fixes(file, diagnostic)
    assert f"`{right}`" in fix.title
    assert file.edited(fix.edit.changes[file.uri]) == correct


async def test_a_mistake_in_an_imported_file_shows_on_its_import_until_it_is_saved(editor):
    (editor.folder / "fine.fairml").write_text(LOANS.replace("loans {", "other {"))
    (editor.folder / "middle.fairml").write_text('import "base.fairml"')
    base = editor.folder / "base.fairml"
    base.write_text(LOANS.replace("label", "labl"))
    file = await editor.open('import "fine.fairml"\nimport "middle.fairml"\naudit a on loans {}')
    [diagnostic] = file.diagnostics
    assert file.within(diagnostic.range) == '"middle.fairml"'
    place = diagnostic.related_information[0].location
    assert (place.uri, place.range.start.line) == (base.as_uri(), 2)
    assert not await fixes(file, diagnostic)

    base.write_text(LOANS)
    saved = types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(base.as_uri()))
    editor.client.text_document_did_save(saved)
    await file.checked()
    assert file.diagnostics == []


@pytest.mark.parametrize(
    ("clause", "phrases"),
    [
        ("metrics dispa‸rate_impact", ["Range: 0 or more", "Ideal: 1", "0.8..1.25", "Fairlearn"]),
        ("mitigation Rew‸eighing", ["pre-processing", "Backends: AIF360 and Fairlearn"]),
        ("mitigation ‸RejectOption(", ["post-processing", "Backends: AIF360\n"]),
        ("mitigation GridSearch(con‸straint = auto)", ["equalized_odds", "Default: auto"]),
        ("req‸uire accuracy >= 0.5", ["status 1", "require disparate_impact in 0.8..1.25"]),
        ("protect se‸x", ["41 rows", '"female", "male"']),
        ("protect ol‸der", ["derive older = age >= 40"]),
        ("test on lo‸ans", ['source "loans.csv"']),
    ],
)
async def test_hover(editor, clause, phrases):
    text = await (await editor.open(study(clause))).hover()
    assert [phrase for phrase in phrases if phrase not in text] == []


async def test_hover_shows_no_names_of_people(editor):
    text = await (await editor.open(LOANS.replace("name", "na‸me"))).hover()
    assert "41 rows" in text
    assert "Person" not in text


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('import "ba‸se.fairml"', ("base.fairml", 0)),
        ('import "base.fairml"\naudit a on lo‸ans {}', ("base.fairml", 1)),
        ('import "base.fairml"\naudit a on loans { protect Se‸x }', ("base.fairml", 4)),
        ('import "base.fairml"\ndataset b extends loans { drop old‸er\nwhere', ("base.fairml", 5)),
        ("import std.ger‸man", ("german.fairml", 0)),
        ('import "abs‸ent.fairml"', None),
        (LOANS.replace("age", "a‸ge"), None),
    ],
)
async def test_definition(editor, text, place):
    (editor.folder / "base.fairml").write_text("// Shared.\n" + LOANS)
    assert await (await editor.open(text)).definition() == place


async def test_outline_of_a_file_with_a_broken_declaration(editor):
    file = await editor.open("audit on {\n}\n" + study('"Why" seed 1\n  metrics'))
    params = types.DocumentSymbolParams(file.identifier)
    loans, experiment = await editor.client.text_document_document_symbol_async(params)
    assert (loans.name, file.within(loans.range)) == ("loans", LOANS.strip())
    assert (experiment.name, experiment.detail) == ("e", "experiment on loans")
    assert [child.name for child in experiment.children] == ["seed 1"]


async def test_formatting(editor):
    file = await editor.open("audit a on d{// 🙂\r\nseed  1}")
    params = types.DocumentFormattingParams(file.identifier, types.FormattingOptions(2, True))
    formatted = file.edited(await editor.client.text_document_formatting_async(params))
    assert formatted == "audit a on d { // 🙂\r\n  seed 1\r\n}\r\n"
    for left_alone in (formatted, "audit a on d{seed}"):
        await file.set(left_alone)
        assert not await editor.client.text_document_formatting_async(params)


async def test_colours_tell_a_column_from_a_keyword(editor):
    file = await editor.open("dataset d { /* 🙂\n*/ weight weight }")
    params = types.SemanticTokensParams(file.identifier)
    data = (await editor.client.text_document_semantic_tokens_full_async(params)).data
    keyword, comment, dataset, column = data[3], data[13], data[8], data[28]
    assert len({keyword, comment, dataset, column}) == 4
    assert [tuple(data[i : i + 4]) for i in range(0, len(data), 5)] == [
        (0, 0, 7, keyword),
        (0, 8, 1, dataset),
        (0, 4, 5, comment),
        (1, 0, 2, comment),
        (0, 3, 6, keyword),
        (0, 7, 6, column),
    ]


async def test_a_named_class_is_not_imported(editor):
    # `this` prints when it is imported, which would also break the protocol's stream.
    file = await editor.open(study("classifier this.Cla‸ssifier(a = 1)"))
    await file.completions()
    assert await file.hover() is None
    assert not [d for d in file.diagnostics if d.severity == types.DiagnosticSeverity.Error]


async def test_nothing_is_downloaded(editor):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"https://127.0.0.1:{listener.getsockname()[1]}/remote.csv"
        file = await editor.open(LOANS.replace("loans.csv", url).replace("name", "‸"))
        assert list(await file.completions()) == ["older"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


async def test_only_the_head_of_a_file_is_read(editor):
    with (editor.folder / "loans.csv").open("a") as data:
        data.write("Someone,male,1,1,EU,0,approved\n" * 20_000 + "Last,male,1,1,EU,0,pending\n")
    file = await editor.open(LOANS.replace('"approved"', '"‸"'))
    assert list(await file.completions()) == ['"approved"', '"refused"']
