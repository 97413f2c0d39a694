// Starts the language server and keeps it on the interpreter that the user has chosen.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { registerCommands } from "./commands";
import { findPython, moduleCall, pythonExtension } from "./python";

let client: LanguageClient | undefined;
let restarts = Promise.resolve();

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const outputChannel = vscode.window.createOutputChannel("FairML", { log: true });
  const fileEvents = vscode.workspace.createFileSystemWatcher("**/*.{fairml,csv,tsv,parquet,xlsx}");

  async function start(): Promise<void> {
    await deactivate();
    const python = await findPython();
    if (python) {
      const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "fairml" }));
      const server = { command: python, args: moduleCall("fairml", "lsp") };
      client = new LanguageClient("fairml", "FairML", server, {
        documentSelector,
        outputChannel,
        synchronize: { fileEvents },
        initializationOptions: { suggestCommand: "editor.action.triggerSuggest" },
      });
      await client.start();
    }
  }

  // Queued, so that two quick changes of interpreter never leave two servers running.
  function restart(): Promise<void> {
    restarts = restarts.then(start).catch((error: Error) => outputChannel.error(error));
    return restarts;
  }

  context.subscriptions.push(
    outputChannel,
    fileEvents,
    ...registerCommands(),
    vscode.commands.registerCommand("fairml.restart", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("fairml") && restart()),
  );
  await restart();
  (await pythonExtension())?.environments.onDidChangeActiveEnvironmentPath(restart, null, context.subscriptions);
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  await running?.dispose();
}
