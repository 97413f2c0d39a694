"""The built extension in real VS Code: code-server on loopback, driven through Chromium."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

VSIX = Path(__file__).parents[2] / "vscode-extension" / "fairml.vsix"
CODE_SERVER = shutil.which("code-server")
CHROMIUM = shutil.which("chromium")
# Seconds for any one step. Only a failure waits that long.
PATIENCE = 180
# Seconds for one try at the command palette.
ATTEMPT = 10

pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(
        not (CODE_SERVER and CHROMIUM and VSIX.exists()),
        reason="needs code-server and chromium on PATH, and `make -C vscode-extension`",
    ),
]

SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.colorTheme": "Default Light Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.activityBar.location": "hidden",
    "window.title": "${activeEditorShort}",
    "window.commandCenter": False,
    "chat.disableAIFeatures": True,
    "breadcrumbs.enabled": False,
    "editor.minimap.enabled": False,
    "editor.fontSize": 15,
    "extensions.autoUpdate": False,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "security.workspace.trust.startupPrompt": "never",
    "files.autoSave": "off",
    "git.enabled": False,
}
MODEL = """// Does the approval model treat women and men alike?
dataset loans {
  source "loans.csv"
  label decision favorable "approved"
  protected sex privileged "male"
  drop applicant_id
}

experiment approvals on loans {
  classifier LogisticRegression(max_iter = 1000)
  metrics accuracy, disparate_impakt
  require statistical_parity_difference in -0.1..0.1
}"""


@pytest.fixture(scope="module")
def extensions(tmp_path_factory):
    home = tmp_path_factory.mktemp("installer")
    folder = home / "extensions"
    command = [CODE_SERVER, "--extensions-dir", folder, "--install-extension", VSIX]
    subprocess.run(command, env=private_environment(home), check=True, timeout=PATIENCE)
    return folder


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE * 1000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, timeout=PATIENCE * 1000)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "lending"
    folder.mkdir()
    (folder / "loans.fairml").write_text(MODEL)
    draw = random.Random(0)
    incomes = [round(draw.uniform(0, 100), 2) for _ in range(400)]
    rows = (
        f"{number},{draw.choice(['female', 'male'])},{income},"
        f"{'approved' if income + draw.gauss(0, 30) > 50 else 'refused'}\n"
        for number, income in enumerate(incomes)
    )
    (folder / "loans.csv").write_text("applicant_id,sex,income,decision\n" + "".join(rows))
    return folder


def private_environment(home):
    folders = {f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "DATA", "CACHE")}
    # With an empty gallery, VS Code asks no marketplace about the extension.
    return {**os.environ, **folders, "VIRTUAL_ENV": "", "EXTENSIONS_GALLERY": "{}"}


@contextmanager
def vscode(browser, extensions, project, *flags):
    """A window with the project's model open."""
    home = project.parent / "home"
    settings = home / "code-server" / "User" / "settings.json"
    settings.parent.mkdir(parents=True)
    settings.write_text(json.dumps(SETTINGS))
    command = [CODE_SERVER, "--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry"]
    command += ["--disable-update-check", "--disable-proxy", "--extensions-dir", extensions, *flags]
    with (log := home / "log").open("w") as output:
        server = subprocess.Popen(
            command,
            env=private_environment(home),
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        address = wait_for(lambda: re.search(r"http://127.0.0.1:\d+", log.read_text()))[0]
        with browser.new_context(viewport={"width": 1000, "height": 560}) as context:
            context.set_default_timeout(PATIENCE * 1000)
            context.route(lambda url: not url.startswith(address), lambda route: route.abort())
            page = context.new_page()
            page.goto(f"{address}/?folder={project}")
            page.get_by_role("treeitem", name="loans.fairml").dblclick()
            expect(word(page, "drop")).to_be_visible()
            yield page
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def word(page, text):
    return page.locator(".view-line span span", has_text=text).first


def see_colours(page):
    script = """() => ["// Does", "source", "loans.csv", "LogisticRegression", "1000"].map(text =>
        [...document.querySelectorAll(".view-line span span")]
            .filter(span => span.textContent.replaceAll("\\u00a0", " ").includes(text))
            .map(span => getComputedStyle(span).color)[0])"""
    wait_for(lambda: len(set(page.evaluate(script))) == 5)


def command(page, title):
    """Opens the palette until the command's row has the focus, and then runs it once.

    A palette can open without the extension's commands, and never gains them while it stays open.
    """
    row = page.locator(".quick-input-list .monaco-list-row.focused", has_text=title)

    def is_offered():
        with suppress(playwright.TimeoutError):
            page.keyboard.press("F1")
            page.locator(".quick-input-box input").fill(f">{title}", timeout=ATTEMPT * 1000)
            row.wait_for(timeout=ATTEMPT * 1000)
            return True
        # F1 leaves an open palette's list as it is.
        page.keyboard.press("Escape")
        return False

    wait_for(is_offered)
    page.keyboard.press("Enter")


def python_at(project, script):
    """The workspace's .venv, where the extension looks without being told."""
    python = project / ".venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)


def test_writing_and_running_a_model(browser, extensions, project):
    python_at(project, f'exec "{sys.executable}" "$@"')
    (project / "fairml.py").write_text("raise SystemExit('This is not FairML.')")
    with vscode(browser, extensions, project, "--disable-workspace-trust") as page:
        see_colours(page)
        expect(page.locator(".squiggly-error")).to_have_count(1)
        command(page, "View: Toggle Primary Side Bar Visibility")

        word(page, "statistical_parity_difference").click()
        page.keyboard.press("End")
        page.keyboard.type("\nmitig", delay=100)
        suggestions = page.locator(".suggest-widget.visible .monaco-list-row")
        expect(suggestions.first).to_contain_text("mitigation")
        page.keyboard.press("Enter")
        expect(suggestions.first).to_contain_text("auto")
        page.keyboard.type("Re", delay=100)
        expect(suggestions.first).to_contain_text("Reweighing")
        page.keyboard.press("Control+Space")
        expect(page.locator(".suggest-details")).to_contain_text("Backends")
        if screenshot := os.environ.get("FAIRML_SCREENSHOT"):
            page.screenshot(path=screenshot)
        page.keyboard.press("Enter")

        word(page, "disparate_impakt").click()
        expect(
            page.locator(".codicon-lightbulb-autofix, .codicon-gutter-lightbulb-auto-fix")
        ).to_be_visible()
        command(page, "Auto Fix...")
        expect(word(page, "disparate_impact")).to_be_visible()
        expect(page.locator(".squiggly-error")).to_have_count(0)

        command(page, "FairML: Run Model")
        expect(page.get_by_role("tab", name="Report: loans.fairml")).to_be_visible()
        report = page.frame_locator("iframe.webview").frame_locator("#active-frame")
        expect(report.locator("body")).to_contain_text("Reweighing")

        page.get_by_role("tab", name=re.compile("^loans.fairml")).click()
        command(page, "FairML: Compare Backends")
        expect(report.locator("body")).to_contain_text("AIF360 and Fairlearn", ignore_case=True)
        assert (project / "loans_results" / "fairlearn" / "results.json").exists()

        page.get_by_role("tab", name=re.compile("^loans.fairml")).click()
        command(page, "FairML: Generate Script and Notebook")
        page.get_by_role("option", name="fairlearn").click()
        expect(page.get_by_role("tab", name="loans_fairlearn.py")).to_be_visible()
        assert (project / "loans_fairlearn.ipynb").exists()


def test_nothing_starts_until_the_workspace_is_trusted(browser, extensions, project):
    started = project / "started"
    python_at(project, f'touch "{started}"; exit 1')
    (project / ".vscode").mkdir()
    (project / ".vscode" / "settings.json").write_text('{"fairml.python": ".venv/bin/python"}')
    with vscode(browser, extensions, project) as page:
        see_colours(page)
        command(page, "Developer: Show Running Extensions")
        expect(page.get_by_role("tab", name="Running Extensions", selected=True)).to_be_visible()
        expect(page.locator(".extension", has_text="FairML")).to_contain_text("Activation")
        assert not started.exists()

        command(page, "Workspaces: Manage Workspace Trust")
        page.get_by_role("button", name=re.compile("^Trust,|^Trust$")).first.click()
        message = page.locator(".notification-list-item", has_text="FairML is not installed")
        expect(message).to_contain_text("Choose Interpreter")
        assert started.exists()
