// Finds the Python interpreter that has FairML, and says what to do when none has.

import { execFile } from "node:child_process";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

interface PythonExtension {
  environments: {
    getActiveEnvironmentPath(): { path: string };
    resolveEnvironment(at: { path: string }): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
    onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
  };
}

const WINDOWS = process.platform === "win32";
// The distribution's name is asked for, because an unrelated one also installs `fairml`.
const PROBE = "import importlib.metadata as m; m.version('fairml-dsl')";

/** Arguments for Python. `-P` keeps a `fairml.py` in the user's folder from being run instead. */
export function moduleCall(module: string, ...args: string[]): string[] {
  return ["-P", "-m", module, ...args];
}

export async function pythonExtension(): Promise<PythonExtension | undefined> {
  const extension = vscode.extensions.getExtension<PythonExtension>("ms-python.python");
  return extension?.activate().then(undefined, () => undefined);
}

function interpreterIn(environment: string): string {
  return path.join(environment, WINDOWS ? "Scripts/python.exe" : "bin/python");
}

async function candidates(): Promise<string[]> {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const configured = vscode.workspace.getConfiguration("fairml").get<string>("python");
  if (configured) {
    const isCommand = path.basename(configured) === configured;
    return [isCommand ? configured : path.resolve(folders[0] ?? "", configured)];
  }
  const environments = (await pythonExtension())?.environments;
  const selected = await environments?.resolveEnvironment(environments.getActiveEnvironmentPath());
  return [
    selected?.executable.uri?.fsPath,
    ...folders.flatMap((folder) => [".venv", "venv"].map((name) => interpreterIn(path.join(folder, name)))),
    process.env.VIRTUAL_ENV && interpreterIn(process.env.VIRTUAL_ENV),
    "python3",
    "python",
  ].filter((candidate): candidate is string => Boolean(candidate));
}

async function explainMissing(tried: string[]): Promise<void> {
  const choice = await vscode.window.showErrorMessage(
    `FairML is not installed for ${tried.join(" or ")}. Run "pip install ." in a copy of ` +
      "FairML's source with Python 3.11 or newer, or choose the interpreter that has it.",
    "Choose Interpreter",
    "Try Again",
  );
  if (choice === "Choose Interpreter") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "fairml.python");
  } else if (choice === "Try Again") {
    await vscode.commands.executeCommand("fairml.restart");
  }
}

/** Every process that the extension starts gets its interpreter here, so trust is checked once. */
export async function findPython(): Promise<string | undefined> {
  if (!vscode.workspace.isTrusted) {
    return undefined;
  }
  const all = await candidates();
  const existing: string[] = [];
  for (const python of all) {
    try {
      await promisify(execFile)(python, ["-P", "-c", PROBE]);
      return python;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") {
        existing.push(python);
      }
    }
  }
  void explainMissing(existing.length > 0 ? existing : all);
  return undefined;
}
