// Written by `piact setup pi`. `piact setup pi --remove` removes it.
// /ide, /context and /companion in pi's own terminal. A shim: it forwards to piact's hub, which decides.
import { spawn } from "node:child_process";
import { writeSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { getAgentDir, getMarkdownTheme } from "@earendil-works/pi-coding-agent";
import { Markdown, matchesKey, Text } from "@earendil-works/pi-tui";

const PIACT = ["piact"];
const VERSION = 1;
const PATIENCE_MS = 2000; // how long a prompt waits for its context
const COMMANDS = {
  ide: "Connect an editor, whose file, cursor and selection then go with each prompt",
  context: "Show the editor context that the next prompt will carry",
  companion: "Ask the project's read-only tutor, outside this conversation's context",
};

export default function (pi) {
  let ctx, relay, lastId = 0;
  const pending = new Map(); // request id: what takes its `done`
  const dialogs = new Map();
  const answers = new Map(); // the tutor's, as they stream
  let queued = []; // context for typed messages that pi has not yet delivered
  const quotes = [];

  function say(text, level = "info") {
    if (ctx.hasUI) ctx.ui.notify(text, level);
    else writeSync(ctx.mode === "print" && level === "info" ? 1 : 2, `${text}\n`);
    if (ctx.mode === "print" && level === "error") process.exitCode = 1;
  }

  const fromHub = {
    say: ({ text, level }) => say(text, level),
    status: ({ key, text }) => ctx.ui.setStatus(key, text ?? undefined),
    text({ key, start, text }) {
      answers.set(key, (start ? answers.get(key) : "") + text);
      if (ctx.mode === "tui") ctx.ui.setWidget(key, answers.get(key).split("\n").slice(-8));
    },
    async ask({ id, kind, title, message, options }) {
      const { signal } = dialogs.set(id, new AbortController()).get(id);
      const value = await ctx.ui[kind](title, kind === "select" ? options : message, { signal });
      if (dialogs.delete(id)) request("answer", { text: id, value });
    },
    withdraw({ id }) { dialogs.get(id)?.abort(); dialogs.delete(id); },
    direct: ({ text }) => pi.sendUserMessage(text, { deliverAs: "steer" }),
    done(result) { pending.get(result.id)?.(result); pending.delete(result.id); },
  };

  // Started at the first need, so a pi that uses none of this pays nothing.
  function connect() {
    const child = spawn(PIACT[0], [...PIACT.slice(1), "guest"], { cwd: ctx.cwd, detached: true });
    let lastWords = "";
    child.stderr.on("data", (data) => { lastWords = `${lastWords}${data}`.slice(-500); });
    child.stdin.on("error", () => {});
    child.on("error", (error) => { lastWords = error.message; });
    createInterface({ input: child.stdout }).on("line", (line) => {
      const message = JSON.parse(line);
      if (relay === child) fromHub[message.op]?.(message);
    });
    child.on("close", () => {
      if (relay !== child) return;
      relay = undefined;
      ctx.ui.setStatus("pi-ide", undefined);
      const error = `Cannot reach piact: ${lastWords.trim()}\nInstall it, and run \`piact setup pi\` again.`;
      for (const id of pending.keys()) fromHub.done({ id, error });
    });
    return child;
  }

  function request(op, fields = {}) {
    relay ??= connect();
    const id = `${++lastId}`, { sessionManager: sessions } = ctx;
    const chat = { session: sessions.getSessionId(), file: sessions.getSessionFile() };
    relay.stdin.write(`${JSON.stringify({ version: VERSION, do: op, id, ...chat, ...fields })}\n`);
    return new Promise((resolve) => pending.set(id, resolve));
  }

  function held() {
    if (ctx.isIdle() || !ctx.hasPendingMessages()) queued = [];
    const stored = ctx.sessionManager.buildContextEntries().map((entry) => entry.message?.piactContext);
    return [...stored, ...queued].findLast((context) => context)?.digest;
  }

  // An entry, unlike a message, never reaches the model.
  async function command(op, text) {
    const stopListening = op === "companion" && ctx.ui.onTerminalInput((key) => {
      if (matchesKey(key, "escape") && !dialogs.size) request("cancel");
    });
    if (op === "companion") ctx.ui.setStatus("companion", "asking the companion");
    const result = await request(op, { text, held: held() });
    if (op === "companion") ctx.ui.setStatus("companion", undefined);
    if (stopListening) stopListening();
    const markdown = answers.get(result.answer);
    if (answers.delete(result.answer) && ctx.mode === "tui") {
      ctx.ui.setWidget(result.answer, undefined);
      pi.appendEntry("piact", { version: 1, markdown: `> ${text}\n\n${markdown}` });
    } else if (markdown) say(markdown);
    if (result.error || result.text) say(result.error ?? result.text, result.error ? "error" : "info");
  }

  async function fetchContext({ text, source }) {
    if (!relay || source === "extension") return;
    const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, { error: "piact is slow." }).unref());
    const { error, block, digest, quote } = await Promise.race([request("prompt", { held: held() }), late]);
    if (error) say(`This message has no editor context. ${error}`, "warning");
    if (block) queued.push({ text, block, digest, quote });
  }

  // The block is saved beside the user's text, and joins it only on the way to the model.
  function saveContext({ message }) {
    if (message.role !== "user" || !queued.length) return;
    const exact = queued.findIndex(({ text }) => text === message.content[0]?.text);
    const index = exact < 0 && !ctx.hasPendingMessages() ? 0 : exact; // a template has changed its text
    if (index < 0) return;
    const [{ block, digest, quote }] = queued.splice(index, 1);
    if (quote) quotes.push(quote);
    return { message: { ...message, piactContext: { version: 1, block, digest } } };
  }

  function sendContext({ messages }) {
    for (const quote of quotes.splice(0)) pi.appendEntry("piact", { version: 1, quote });
    if (!messages.some((message) => message.piactContext)) return;
    return { messages: messages.map((message) => !message.piactContext ? message
      : { ...message, content: [...message.content, { type: "text", text: message.piactContext.block }] }) };
  }

  pi.on("session_start", async (_, context) => {
    const taken = new Set(pi.getCommands().map(({ name }) => name));
    if (taken.has("piact")) return; // this pi is piact's own, and has these commands already
    ctx = context;
    for (const [op, description] of Object.entries(COMMANDS)) {
      // Were two extensions to take one name, pi would rename both.
      pi.registerCommand(taken.has(op) ? `piact-${op}` : op, { description, async handler(text) {
        const running = command(op, text);
        if (ctx.mode !== "tui") await running; // in the terminal, the chat stays free meanwhile
      } });
    }
    pi.on("input", fetchContext);
    pi.on("message_end", saveContext);
    pi.on("context", sendContext);
    pi.on("session_shutdown", () => { relay?.stdin.end(); relay = undefined; });
    const settings = await readFile(`${getAgentDir()}/companion/settings.json`, "utf8").catch(() => "");
    if (ctx.mode === "tui" && /"autoOpen"\s*:\s*true/.test(settings)) { // otherwise no hub need start
      request("start").then(({ error }) => error && say(error, "warning"));
    }
  });

  pi.registerEntryRenderer("piact", ({ data }, _, theme) => data.quote
    ? new Text(theme.fg("dim", `│ ${data.quote}`), 1, 0)
    : new Markdown(data.markdown, 1, 0, getMarkdownTheme()));
}
