// Stands in for Obsidian: `node obsidian.js VAULT` loads the installed plugin, and each input line is an action.
const Module = require("module");
const fs = require("fs");
const readline = require("readline");

const vault = process.argv[2];
const handlers = {}, listeners = [], cleanUps = [];
let view = null, from = { line: 0, ch: 0 }, to = from;

class FileSystemAdapter { getBasePath = () => vault; }
class MarkdownView {
  constructor(path) {
    const lines = fs.readFileSync(`${vault}/${path}`, "utf8").split("\n");
    const offset = ({ line, ch }) => lines.slice(0, line).reduce((sum, text) => sum + text.length + 1, ch);
    this.file = { path, name: path.split("/").pop() };
    this.editor = {
      getCursor: (end) => (end === "from" ? from : to),
      getSelection: () => lines.join("\n").slice(offset(from), offset(to)),
      getLine: (line) => lines[line],
      lineCount: () => lines.length,
    };
  }
}
class Plugin {
  app = {
    vault: { adapter: new FileSystemAdapter(), getName: () => "Notes" },
    workspace: {
      getMostRecentLeaf: () => view && { view },
      on: (event, handler) => { handlers[event] = handler; },
      onLayoutReady: setImmediate,
    },
  };
  register = (cleanUp) => cleanUps.push(cleanUp);
  registerEvent() {}
  registerEditorExtension = (listener) => listeners.push(listener);
}

// Obsidian gives a plugin these and Node's own modules, but none of the plugin's other files.
const provided = {
  obsidian: { FileSystemAdapter, MarkdownView, Plugin },
  "@codemirror/view": { EditorView: { updateListener: { of: (listener) => listener } } },
};
const plugin = {};
const source = fs.readFileSync(`${vault}/.obsidian/plugins/piact/main.js`, "utf8");
new Function("require", "module", source)((name) => provided[name] ?? (Module.isBuiltin(name) && require(name)), plugin);
new plugin.exports().onload();

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { open, select } = JSON.parse(line);
  if (open) {
    view = new MarkdownView(open);
    from = to = { line: 0, ch: 0 };
    handlers["file-open"]();
  }
  if (select) {
    [from, to] = select.map(([line, ch]) => ({ line, ch }));
    for (const listener of listeners) listener({ selectionSet: true });
  }
}).on("close", () => cleanUps.forEach((cleanUp) => cleanUp()));
