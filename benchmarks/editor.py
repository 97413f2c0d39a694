"""How quickly a model is checked: in an editor, after each edit, and from the command line.

The edits go to a real `fairml lsp` over stdio. Every figure is a median of wall-clock times.
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from lsprotocol import types
from pygls.lsp.client import LanguageClient

EDITS, RUNS, ROWS = 40, 9, 100_000
PROGRAMS = Path(sys.executable).parent
# Twenty lines, which the model has ten times. An edit replaces the comment.
PART = """// Lending in region {n}.
dataset loans_{n} {{
  source "loans.csv"
  where region == {n} and age >= 18
  derive burden = debt / income
  label decision favorable "approved"
  protected sex privileged "male"
  drop applicant_id, region
}}

experiment approvals_{n} on loans_{n} {{
  classifier LogisticRegression(max_iter = 1000)
  classifier RandomForestClassifier(max_depth = sweep [4, 8])
  mitigation Reweighing
  mitigation ExponentiatedGradient(constraint = equalized_odds)
  metrics accuracy, statistical_parity_difference, disparate_impact
  require disparate_impact in 0.8..1.25
  // Edit {n}.
}}

"""
MODEL = "".join(PART.format(n=n) for n in range(10))
# What is typed into the last study, and how many diagnostics it must give.
TYPED = {
    "no mistake": ("seed 1", 0),
    "a wrong name": ("scale minmx", 1),
    "half a clause": ("select", 1),
}


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float
    # For a command, its time over that of `python -c "import textx"`.
    ratio: float | None = None


def write_data(path: Path) -> None:
    rows = (
        f"{i},{('female', 'male')[i % 2]},{18 + i % 60},{i % 10},{20_000 + i * 37 % 9_000},"
        f"{i * 13 % 5_000},{'approved' if i % 3 else 'refused'}\n"
        for i in range(ROWS)
    )
    path.write_text("applicant_id,sex,age,region,income,debt,decision\n" + "".join(rows))


async def time_edits(model: Path) -> list[Row]:
    client, uri = LanguageClient("benchmark", "1"), model.as_uri()
    published: asyncio.Queue[types.PublishDiagnosticsParams] = asyncio.Queue()

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def receive(params: types.PublishDiagnosticsParams) -> None:
        published.put_nowait(params)

    await client.start_io(str(PROGRAMS / "fairml"), "lsp")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    item = types.TextDocumentItem(uri, "fairml", 0, MODEL)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await published.get()
    rows, version = [], 0
    for work, (typed, mistakes) in TYPED.items():
        seconds = []
        for _ in range(EDITS):
            version += 1
            text = MODEL.replace("// Edit 9.", f"{typed} // {version}")
            change = types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(version, uri),
                [types.TextDocumentContentChangeWholeDocument(text)],
            )
            start = time.perf_counter()
            client.text_document_did_change(change)
            answer = await published.get()
            seconds.append(time.perf_counter() - start)
            assert (answer.version, len(answer.diagnostics)) == (version, mistakes), answer
        rows.append(Row(f"Edit to diagnostics, {work}", median(seconds)))
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()  # type: ignore[no-untyped-call]
    return rows


def time_commands(folder: Path) -> list[Row]:
    (folder / "short.fairml").write_text(PART.format(n=0))
    commands: dict[str, list[str | Path]] = {"import textx": [sys.executable, "-c", "import textx"]}
    for name, lines in (("short", 20), ("long", 200)):
        model = f"{name}.fairml"
        commands[f"fairml check, {lines} lines"] = [PROGRAMS / "fairml", "check", model]
        generate = ["generate", model, "--target", "aif360", "--overwrite"]
        commands[f"textx generate, {lines} lines"] = [PROGRAMS / "textx", *generate]
    seconds: dict[str, list[float]] = {work: [] for work in commands}
    # In turns, so that a busy spell slows the baseline as much as the others.
    for _ in range(RUNS):
        for work, command in commands.items():
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            seconds[work].append(time.perf_counter() - start)
    baseline = median(seconds["import textx"])
    return [Row(work, median(times), median(times) / baseline) for work, times in seconds.items()]


def main() -> list[Row]:
    """Print and return a row for each kind of edit and each command."""
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "long.fairml")
        model.write_text(MODEL)
        write_data(model.with_name("loans.csv"))
        rows = [*asyncio.run(time_edits(model)), *time_commands(model.parent)]
    print("| Work | Time | Against `import textx` |\n|---|---|---|")
    for row in rows:
        ratio = f"{row.ratio:.1f}×" if row.ratio else ""
        print(f"| {row.work} | {row.seconds * 1000:.0f} ms | {ratio} |")
    return rows


if __name__ == "__main__":
    main()
