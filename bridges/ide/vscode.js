// piact's VS Code extension. It only writes this window's state file.
const vscode = require("vscode");
const { basename, dirname } = require("path");
const { StateFile } = require("./state.js");

const SEVERITIES = ["error", "warning", "info", "hint"];
const MAX_DIAGNOSTICS = 50;

/** @param {vscode.Position} at */
const position = (at) => ({ line: at.line + 1, column: at.character + 1 });

/** @param {vscode.TextEditor} editor */
function bufferOf({ document, selection }) {
  const { start, end, active } = selection;
  // Whole lines end at the start of the next one, which is not selected.
  const last = end.character || selection.isEmpty ? end : document.lineAt(end.line - 1).range.end;
  const diagnostics = vscode.languages.getDiagnostics(document.uri)
    .map(({ range, severity, message }) => ({ line: range.start.line + 1, severity: SEVERITIES[severity], message }))
    .sort((a, b) => Math.abs(a.line - active.line) - Math.abs(b.line - active.line));
  return {
    file: document.uri.scheme === "file" ? document.uri.fsPath : null,
    name: basename(document.fileName),
    language: document.languageId,
    cursor: position(active),
    selection: selection.isEmpty ? null
      : { start: position(start), end: position(last), text: document.getText(selection) },
    modified: document.isDirty,
    lines_total: document.lineCount,
    diagnostics: diagnostics.slice(0, MAX_DIAGNOSTICS),
  };
}

function look() {
  const { window, workspace } = vscode;
  const buffer = window.activeTextEditor ? bufferOf(window.activeTextEditor) : null;
  const cwd = workspace.workspaceFolders?.[0]?.uri.fsPath ?? dirname(buffer?.file ?? "/");
  return { app: "vscode", cwd, argv: workspace.name ? [workspace.name] : [], buffer };
}

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  const { window, workspace, languages } = vscode;
  const state = new StateFile(look);
  context.subscriptions.push(
    state,
    window.onDidChangeActiveTextEditor(() => state.switched()),
    window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (textEditor === window.activeTextEditor) state.selected();
    }),
    workspace.onDidChangeTextDocument(({ document }) => {
      if (document === window.activeTextEditor?.document) state.soon();
    }),
    workspace.onDidSaveTextDocument(() => state.write()),
    languages.onDidChangeDiagnostics(() => state.soon()),
  );
  state.write();
};
