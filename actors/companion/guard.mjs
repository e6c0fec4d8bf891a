// Inside the tutor's pi: its three tools, a second lock on all others, and the usage band. Python decides.
const NO_ARGUMENTS = { type: "object", properties: {} };
const TOOLS = {
  host_snapshot: ["What the working chat is doing: its phase, latest messages and recent tools.", NO_ARGUMENTS],
  last_turn_diff: ["The edits of the working chat's last turn that changed files, as a diff.", NO_ARGUMENTS],
  dispatch_directive: [
    "Send the working chat one instruction of at most 1,000 characters. The user confirms it first.",
    { type: "object", properties: { directive: { type: "string" } }, required: ["directive"] },
  ],
};
const READERS = ["read", "grep", "find", "ls"];

async function ask(ctx, op, call, fields) {
  const request = JSON.stringify({ ...fields, op, call });
  const reply = JSON.parse(await ctx.ui.input("piact", request, { signal: ctx.signal }) ?? '{"error":"Operation aborted"}');
  if (reply.error) throw new Error(reply.error);
  return reply.text;
}

const result = (text) => ({ content: [{ type: "text", text }], details: {} });

export default function (pi) {
  for (const [name, [description, parameters]] of Object.entries(TOOLS)) {
    const execute = (call, args, _signal, _update, ctx) => ask(ctx, name, call, args).then(result);
    pi.registerTool({ name, label: name, description, parameters, execute });
  }

  // pi_command may load an extension in spite of our flags, and that could replace a reader.
  pi.on("tool_call", async ({ toolName, toolCallId, input }, ctx) => { // pi blocks the call if this throws
    const source = pi.getAllTools().find(({ name }) => name === toolName)?.sourceInfo.source;
    const allowed = READERS.includes(toolName) ? source === "builtin" : Object.hasOwn(TOOLS, toolName);
    if (!allowed) throw new Error("The companion is read-only.");
    if (["read", "grep"].includes(toolName)) input.path = await ask(ctx, "readable", toolCallId, input);
  });

  // This one must not throw: pi would keep the result as it was.
  pi.on("tool_result", ({ toolName, toolCallId, input, content, isError }, ctx) => {
    if (toolName !== "grep" || isError) return;
    const found = content.map(({ text }) => text).join("\n");
    return ask(ctx, "shareable", toolCallId, { path: input.path, found })
      .then(result, ({ message }) => ({ ...result(message), isError: true }));
  });

  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
  const short = (count) => compact.format(count).replace("K", "k");
  for (const event of ["session_start", "agent_start", "agent_settled", "model_select", "thinking_level_select"]) {
    pi.on(event, (_, ctx) => {
      const { tokens, contextWindow, percent } = ctx.getContextUsage() ?? {};
      ctx.ui.setWidget("companion", [[
        `tutor ${event === "agent_settled" || ctx.isIdle() ? "idle" : "working"}`,
        `${ctx.model?.provider}/${ctx.model?.id}:${pi.getThinkingLevel()}`,
        `${short(tokens ?? 0)}/${short(contextWindow ?? 0)} (${Math.round(percent ?? 0)}%) ctx`,
        `${ctx.sessionManager.getEntries().length} entries`,
      ].join(" | ")], { placement: "belowEditor" });
    });
  }
}
