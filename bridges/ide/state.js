// What the VS Code and Obsidian clients share: this editor's state file, in pi-ide-context's format.
const fs = require("fs");
const path = require("path");

const SECRET_FILES = ["SECRET FILES"]; // `piact setup` puts actors/ide/secret-files.txt here
const MAX_SELECTION = 40000; // UTF-16 units; more than piact sends, so that it sees the cut
const FRESH_SECONDS = 60;
const QUIET_MS = 200;

/**
 * @typedef {{line: number, column: number}} Position
 * @typedef {{start: Position, end: Position, text: string}} Selection
 * @typedef {{line: number, severity: string, message: string}} Diagnostic
 * @typedef {{file: string | null, name: string, language: string | null, cursor: Position | null,
 *   selection: Selection | null, modified: boolean, lines_total: number, diagnostics?: Diagnostic[]}} Buffer
 * @typedef {{app: string, cwd: string, argv: string[], buffer: Buffer | null}} Seen
 */

/** @param {string} file */
function isSecret(file) {
  const names = [file, fs.existsSync(file) ? fs.realpathSync(file) : file];
  return names.some((name) => {
    const matching = SECRET_FILES.filter((pattern) => {
      const source = pattern.replace("!", "").replace(/\./g, "\\.").replace(/\*/g, "[^/]*");
      return new RegExp(`/${source}$`).test(name.toLowerCase());
    });
    return matching.length > 0 && !matching.some((pattern) => pattern.startsWith("!"));
  });
}

class StateFile {
  /** @param {() => Seen} look */
  constructor(look) {
    this.look = look;
    this.folder = path.join(process.env.XDG_RUNTIME_DIR || "/tmp", "pi-ide");
    this.file = path.join(this.folder, `${process.pid}.json`);
    this.selectedAt = 0;
  }

  /** The user has moved the cursor or the selection. */
  selected() {
    this.selectedAt = Date.now() / 1000;
    this.soon();
  }

  /** Another file has come to the front, and a selection that it kept is not news. */
  switched() {
    this.selectedAt = 0;
    this.write();
  }

  soon() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.write(), QUIET_MS);
  }

  write() {
    clearTimeout(this.timer);
    const { buffer, ...editor } = this.look();
    const active_buffer = buffer ? this.shareable(buffer, editor.cwd) : { file: null, name: "[No File]" };
    const state = { version: 1, pid: process.pid, timestamp: Math.floor(Date.now() / 1000), ...editor };
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const status = fs.lstatSync(this.folder);
    if (!status.isDirectory() || status.uid !== process.getuid?.()) return; // another user could read it there
    fs.chmodSync(this.folder, 0o700);
    fs.writeFileSync(`${this.file}.tmp`, JSON.stringify({ ...state, active_buffer }), { mode: 0o600 });
    fs.renameSync(`${this.file}.tmp`, this.file);
  }

  /** @param {Buffer} buffer @param {string} cwd */
  shareable(buffer, cwd) {
    const fresh = buffer.file && Date.now() / 1000 - this.selectedAt <= FRESH_SECONDS ? buffer.selection : null;
    const selected_at = Math.floor(this.selectedAt);
    if (buffer.file && isSecret(path.resolve(cwd, buffer.file))) {
      return { ...buffer, selection: null, diagnostics: [], withheld_at: fresh && selected_at };
    }
    return { ...buffer, selection: fresh && { ...fresh, text: fresh.text.slice(0, MAX_SELECTION), selected_at } };
  }

  dispose() {
    clearTimeout(this.timer);
    fs.rmSync(this.file, { force: true });
  }
}

module.exports = { StateFile };
