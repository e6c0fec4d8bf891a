// What piact needs from pi that RPC does not offer. A shim: it forwards, and Python decides.
// Python calls in with the prompt `/piact {"op": ...}`. We call out through UI requests keyed "piact".
import * as fs from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

// Imported by name, the SDK makes pi compile this file, and first load a compiler. npm's build has it at a path.
const bundle = (await fs.realpath(process.argv[1]).catch(() => "")).match(/^(.*\/dist\/bundle)\/cli\.js$/)?.[1];
const load = (name) => import(pathToFileURL(`${bundle}/${name}`).href);
const sdk = await (bundle ? load("index.js") : import("@earendil-works/pi-coding-agent"));

// pi's short title leaves a run of NULs, at which psutil stops reading its environment on macOS.
if (process.platform === "darwin") process.title = process.title.padEnd(1 << 16);

const MAX_REQUEST = 127 << 20; // Python drops a longer line unread, and so would never answer

// Fails closed: no answer is never a yes.
async function ask(ctx, request) {
  const text = JSON.stringify(request);
  if (Buffer.byteLength(JSON.stringify(text)) > MAX_REQUEST) throw new Error("Too large for this tool. Use the shell.");
  const reply = JSON.parse(await ctx.ui.input("piact", text) ?? '{"error":"Operation aborted"}');
  if (reply.error) throw new Error(reply.error);
  return reply;
}

// Loads and runs the code that the first model call would wait for. Nothing is sent: these APIs' clients
// fetch only from `baseUrl`, which holds its own empty answer.
async function warm(model) {
  const baseUrl = "data:text/event-stream,data:{}%0A%0A#";
  const chunk = (await fs.readdir(`${bundle}/chunks`)).find((name) => name.startsWith(model.api));
  const { streamSimple } = await load(`chunks/${chunk}`);
  if (!["anthropic-messages", "openai-completions", "openai-responses"].includes(model.api)) return fetch(baseUrl);
  const messages = [{ role: "user", content: "warm", timestamp: 0 }];
  await streamSimple({ ...model, baseUrl }, { messages }, { apiKey: "none", maxRetries: 0 }).result();
}

// Start-up's garbage would otherwise be collected while a conversation waits for the spare.
async function tidy() {
  await sleep(200, null, { ref: false }); // a pi that is wanted at once has been taken by then
  if (globalThis.piactSetup) return;
  const session = new (await import("node:inspector/promises")).Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  session.disconnect();
}

// Plain pi has written the file's last line. One more from us would leave its turns on an abandoned branch.
async function overtaken({ sessionManager }) {
  const text = await fs.readFile(sessionManager.getSessionFile() ?? "", "utf8").catch(() => "");
  const last = text.slice(text.lastIndexOf("\n", text.length - 2)).match(/"id":"([^"]+)","parentId"/);
  return last && !sessionManager.getEntry(last[1]);
}

export default function (pi) {
  const trust = new sdk.ProjectTrustStore(sdk.getAgentDir());
  const foreign = new Set(); // texts that other extensions send as the user
  const stamped = new Set();
  let expected = [];

  const ownPath = () => pi.getCommands().find(({ name }) => name === "piact").sourceInfo.path;

  const addServers = () => Object.entries(globalThis.piactSetup?.mcp ?? {}).forEach((server) => pi.registerMcpServer(...server));
  addServers();

  const ops = {
    setup(request, ctx) {
      globalThis.piactSetup = request; // an extension's ctx.reload() loads this file afresh
      const untrusted = sdk.hasTrustRequiringProjectResources(ctx.cwd) && !ctx.isProjectTrusted();
      ctx.ui.setStatus("piact", JSON.stringify({
        version: sdk.VERSION, packageDir: sdk.getPackageDir(), askTrust: untrusted && trust.get(ctx.cwd) === null,
      }));
      addServers();
    },
    expect(request) {
      expected = request.prompts.filter((prompt) => !stamped.has(prompt.tag.id));
    },
    continue: ({ text }) => pi.sendMessage({ customType: "piact", content: text || [], display: false }, { triggerTurn: true }),
    note: (request) => pi.sendMessage({ customType: "piact-note", content: request.text, display: false }),
    async rewind(request, ctx) { // the entry makes it last: pi reopens a file at its last line
      if (!(await ctx.navigateTree(request.entry, { summarize: false })).cancelled) pi.appendEntry("piact-rewind", {});
    },
    activate: ({ tools }) => pi.setActiveTools([...pi.getActiveTools(), ...tools]),
    trust: (request, ctx) => trust.set(ctx.cwd, request.trusted),
  };
  pi.registerCommand("piact", {
    handler: async (json, ctx) => { const request = JSON.parse(json); await ops[request.op](request, ctx); },
  });

  // A stamp on the saved message proves that a prompt arrived, and keeps what the user typed.
  pi.on("input", ({ source, text }) => { if (source === "extension") foreign.add(text); });
  pi.on("message_end", ({ message }) => {
    if (message.role !== "user") return;
    const content = typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
    if (foreign.delete(content[0]?.text) || !expected.length) return;
    const index = Math.max(0, expected.findIndex(({ tag }) => tag.text === content[0]?.text));
    const [{ tag, context }] = expected.splice(index, 1);
    stamped.add(tag.id);
    const blocks = context.map((text) => ({ type: "text", text }));
    return { message: { ...message, content: [...content, ...blocks], piact: tag } };
  });

  pi.on("tool_call", async ({ toolCallId: call, toolName: name, input: args }, ctx) => {
    const { source, path } = pi.getAllTools().find((tool) => tool.name === name)?.sourceInfo ?? {};
    const reads = source === "builtin" && ["read", "grep", "find", "ls"].includes(name);
    const kind = reads ? "read" : path === ownPath() ? "write" : "other";
    try { // tools inherit the mark, so that a crash ends only this turn's; MCP servers came earlier
      process.env.PIACT_TURN = (await ask(ctx, { op: "call", call, name, args, kind })).turn;
    } catch ({ message }) {
      return { block: true, reason: message };
    }
  });

  // pi skips the prompt files in subfolders, which pi-acp's users have.
  pi.on("resources_discover", async ({ cwd }, ctx) => {
    const roots = [`${sdk.getAgentDir()}/prompts`, ...ctx.isProjectTrusted() ? [`${cwd}/.pi/prompts`] : []];
    const found = await Promise.all(roots.map((root) => fs.readdir(root, { recursive: true }).then(
      (names) => names.filter((name) => /\/.*\.md$/.test(name)).map((name) => `${root}/${name}`), () => [])));
    return { promptPaths: found.flat() };
  });

  pi.on("before_agent_start", (event) => {
    const instructions = globalThis.piactSetup?.instructions;
    if (instructions) event.systemPromptOptions.sections.piact = instructions;
  });

  // This process owns one locked file, and may not wander to another.
  for (const event of ["session_before_switch", "session_before_fork"]) pi.on(event, (_, ctx) => {
    if (!globalThis.piactSetup) return;
    ctx.ui.notify("An extension tried to change conversations. Start or fork one from the editor instead.", "warning");
    return { cancel: true };
  });

  // An idle pi writes too: when it warms the provider's cache, and for extensions as it exits.
  pi.on("cache_warming_decision", async (_, ctx) => await overtaken(ctx) ? { action: "stop" } : undefined);
  pi.on("session_shutdown", async (_, ctx) => { if (await overtaken(ctx)) process.exit(); });

  pi.on("session_start", ({ reason }, { model }) => {
    if (reason === "startup" && bundle && model) warm(model).finally(tidy).catch(() => {});
  });

  // Wrapped here and not at load time, where it would clash with a user's own edit tool.
  pi.on("session_start", () => {
    for (const make of [sdk.createEditToolDefinition, sdk.createWriteToolDefinition]) {
      const tool = make(".");
      const source = pi.getAllTools().find(({ name }) => name === tool.name)?.sourceInfo.source;
      if (source !== "builtin") continue;
      // In order, or a command would overtake the edits of its message while they wait for Python.
      pi.registerTool({ ...tool, defaultActive: false, executionMode: "sequential", async execute(call, args, signal, update, ctx) {
        let verdict;
        const operations = {
          readFile: (path) => fs.readFile(path),
          access: (path) => fs.access(path, fs.constants.R_OK | fs.constants.W_OK),
          mkdir() {}, // not before the write is allowed
          async writeFile(path, after) {
            const before = await fs.readFile(path, "utf8").catch((error) => {
              if (error.code === "ENOENT") return null;
              throw error;
            });
            verdict = await ask(ctx, { op: "write", call, path, before, after });
            let made;
            try {
              made = await fs.mkdir(dirname(path), { recursive: true });
              if (!verdict.written) await fs.writeFile(path, after);
            } finally {
              await ask(ctx, { op: "wrote", call, path, made }).catch(() => {});
            }
          },
        };
        const result = await make(ctx.cwd, { operations }).execute(call, args, signal, update, ctx);
        if (verdict?.note) result.content.push({ type: "text", text: verdict.note });
        return { ...result, details: { ...result.details, piact: verdict?.diff } };
      } });
    }
  });
}
