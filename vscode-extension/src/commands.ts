// Generate, run, compare and open the report, for the model in the active editor.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { findPython, moduleCall } from "./python";

const TEXTX = "from textx.cli import textx; textx()";
const BACKENDS = "import importlib.metadata as m; print(*m.entry_points(group='fairml.backends').names)";

const reportPanels = new Map<string, vscode.WebviewPanel>();

function beside(model: string, suffix: string): string {
  const { dir, name } = path.parse(model);
  return path.join(dir, name + suffix);
}

function reportOf(model: string): string {
  return path.join(beside(model, "_results"), "report.html");
}

/** Runs Python in a terminal, with no shell in between, and gives its exit status. */
async function runTask(title: string, model: string, python: string, args: string[]): Promise<number | undefined> {
  const task = new vscode.Task(
    { type: "process" },
    vscode.workspace.getWorkspaceFolder(vscode.Uri.file(model)) ?? vscode.TaskScope.Workspace,
    `${title} ${path.basename(model)}`,
    "FairML",
    new vscode.ProcessExecution(python, args, { cwd: path.dirname(model) }),
    [],
  );
  task.presentationOptions = { clear: true, echo: false };
  const execution = await vscode.tasks.executeTask(task);
  return new Promise((resolve) => {
    const listener = vscode.tasks.onDidEndTaskProcess((ended) => {
      if (ended.execution === execution) {
        listener.dispose();
        resolve(ended.exitCode);
      }
    });
  });
}

async function generate(model: string, python: string): Promise<void> {
  const { stdout } = await promisify(execFile)(python, ["-P", "-c", BACKENDS]);
  const target = await vscode.window.showQuickPick(stdout.trim().split(" ").sort(), { title: "Generate for" });
  if (!target) {
    return;
  }
  const outputs = [".py", ".ipynb"].map((extension) => beside(model, `_${target}${extension}`));
  const present = outputs.filter(existsSync).map((file) => path.basename(file));
  const args = ["-P", "-c", TEXTX, "generate", model, "--target", target];
  if (present.length > 0) {
    const question = `Replace ${present.join(" and ")}? Any edits to them will be lost.`;
    if (!(await vscode.window.showWarningMessage(question, { modal: true }, "Replace"))) {
      return;
    }
    args.push("--overwrite");
  }
  if ((await runTask("generate", model, python, args)) === 0) {
    await vscode.window.showTextDocument(vscode.Uri.file(outputs[0]), { viewColumn: vscode.ViewColumn.Beside });
  }
}

async function study(command: "run" | "compare", model: string, python: string): Promise<void> {
  const report = reportOf(model);
  const written = () => stat(report).then((file) => file.mtimeMs, () => undefined);
  const before = await written();
  await runTask(command, model, python, moduleCall("fairml", command, model, "-o", path.dirname(report)));
  // A run that misses a requirement still reports; one that stops early must not show an old report.
  if ((await written()) !== before) {
    await openReport(model);
  }
}

async function openReport(model: string): Promise<void> {
  const report = reportOf(model);
  if (!existsSync(report)) {
    if (await vscode.window.showInformationMessage(`${path.basename(model)} has no report yet.`, "Run Model")) {
      await vscode.commands.executeCommand("fairml.run", vscode.Uri.file(model));
    }
    return;
  }
  reportPanels.get(model)?.dispose();
  const title = `Report: ${path.basename(model)}`;
  const panel = vscode.window.createWebviewPanel("fairml.report", title, vscode.ViewColumn.Beside, {
    enableFindWidget: true,
    localResourceRoots: [],
  });
  panel.webview.html = await readFile(report, "utf8");
  reportPanels.set(model, panel);
}

/** The model to act on, saved: the command line reads the file, not the editor's buffer. */
async function savedModel(uri = vscode.window.activeTextEditor?.document.uri): Promise<string | undefined> {
  const saved = uri && (await vscode.workspace.openTextDocument(uri));
  if (saved?.languageId !== "fairml" || saved.isUntitled) {
    void vscode.window.showInformationMessage("Open a saved .fairml file first.");
    return undefined;
  }
  const unsaved = vscode.workspace.textDocuments.filter(
    (document) => document.languageId === "fairml" && document.isDirty && !document.isUntitled,
  );
  const done = await Promise.all(unsaved.map((document) => document.save()));
  return done.every(Boolean) ? saved.fileName : undefined;
}

export function registerCommands(): vscode.Disposable[] {
  const withPython = (action: (model: string, python: string) => Promise<void>) => async (model: string) => {
    const python = await findPython();
    return python && action(model, python);
  };
  const commands = {
    generate: withPython(generate),
    run: withPython((model, python) => study("run", model, python)),
    compare: withPython((model, python) => study("compare", model, python)),
    openReport,
  };
  return Object.entries(commands).map(([name, action]) =>
    vscode.commands.registerCommand(`fairml.${name}`, async (uri?: vscode.Uri) => {
      const model = await savedModel(uri);
      return model && action(model);
    }),
  );
}
