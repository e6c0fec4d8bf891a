// piact's Obsidian plugin. It only writes this vault's state file.
const { FileSystemAdapter, MarkdownView, Plugin } = require("obsidian");
const { EditorView } = require("@codemirror/view");
const { StateFile } = require("./state.js");

/** @param {import("obsidian").EditorPosition} at */
const position = (at) => ({ line: at.line + 1, column: at.ch + 1 });

/** @param {import("obsidian").Editor} editor @param {import("obsidian").TFile} file @param {string} vault */
function bufferOf(editor, file, vault) {
  const [start, end] = [editor.getCursor("from"), editor.getCursor("to")];
  const text = editor.getSelection();
  // Whole lines end at the start of the next one, which is not selected.
  const last = end.ch || !text ? end : { line: end.line - 1, ch: editor.getLine(end.line - 1).length };
  return {
    file: `${vault}/${file.path}`,
    name: file.name,
    language: "markdown",
    cursor: position(editor.getCursor("head")),
    selection: text ? { start: position(start), end: position(last), text } : null,
    modified: false, // Obsidian saves as the user types
    lines_total: editor.lineCount(),
  };
}

module.exports = class extends Plugin {
  onload() {
    const { vault, workspace } = this.app;
    if (!(vault.adapter instanceof FileSystemAdapter)) return;
    const cwd = vault.adapter.getBasePath();
    const state = new StateFile(() => {
      const view = workspace.getMostRecentLeaf()?.view; // not a sidebar that has taken the focus
      const buffer = view instanceof MarkdownView && view.file ? bufferOf(view.editor, view.file, cwd) : null;
      return { app: "obsidian", cwd, argv: [vault.getName()], buffer };
    });
    this.register(() => state.dispose());
    this.registerEvent(workspace.on("file-open", () => state.switched()));
    this.registerEvent(workspace.on("active-leaf-change", () => state.soon()));
    this.registerEvent(workspace.on("quit", () => state.dispose()));
    this.registerEditorExtension(EditorView.updateListener.of((update) => {
      if (update.selectionSet) state.selected();
      else if (update.docChanged) state.soon();
    }));
    workspace.onLayoutReady(() => state.write());
  }
};
