// One turn through the official SDK's WebSocket client. It runs where `node_modules` is.
import { client, methods, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { createWebSocketStream } from "@agentclientprotocol/sdk/experimental/ws-client";
import { WebSocket } from "ws";

const headers = { Authorization: `Bearer ${process.env.TOKEN}` };
let text = "";
const { stopReason } = await client({ name: "sdk" })
  .onNotification(methods.client.session.update, ({ params: { update } }) => {
    if (update.sessionUpdate === "agent_message_chunk") text += update.content.text;
  })
  .connectWith(createWebSocketStream(process.env.URL, { WebSocket, headers }), async (agent) => {
    await agent.request(methods.agent.initialize, { protocolVersion: PROTOCOL_VERSION });
    const { sessionId } = await agent.request(methods.agent.session.new, { cwd: "/elsewhere", mcpServers: [] });
    return agent.request(methods.agent.session.prompt, { sessionId, prompt: [{ type: "text", text: "hello" }] });
  });
console.log(JSON.stringify({ stopReason, text }));
