"""Clients that others wrote."""

import json
import subprocess

from tests.support.acp import SDK, cards_of
from tests.support.home import DEADLINE, bash, require, script, write

SDK_CLIENT = """
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { client, methods, ndJsonStream } from "@agentclientprotocol/sdk";

const [cwd, text] = process.argv.slice(1);
const agent = spawn("piact", ["acp"], { cwd, stdio: ["pipe", "pipe", "inherit"] });
const updates = [];
const result = await client({ name: "test" })
  .onNotification(methods.client.session.update, ({ params }) => { updates.push(params.update); })
  .connectWith(ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)), async (peer) => {
    await peer.request(methods.agent.initialize, { protocolVersion: 1 });
    const { sessionId } = await peer.request(methods.agent.session.new, { cwd, mcpServers: [] });
    return peer.request(methods.agent.session.prompt, { sessionId, prompt: [{ type: "text", text }] });
  });
console.log(JSON.stringify({ result, updates }));
agent.stdin.end();
"""


def run(home, *command, cwd):
    done = subprocess.run(
        command, cwd=cwd, env=home.env, input="", capture_output=True, text=True, timeout=DEADLINE
    )
    assert done.returncode == 0, done.stderr
    return done


def test_the_official_sdks_client_completes_a_turn(fake_home):
    text = script(bash("echo OUT"), {"text": "finished"})
    done = run(
        fake_home, require("node"), "--input-type=module", "-e", SDK_CLIENT, fake_home.project, text, cwd=SDK
    )
    seen = json.loads(done.stdout)
    assert (seen["result"], done.stderr) == ({"stopReason": "end_turn"}, "")
    assert "OUT" in json.dumps(cards_of(seen["updates"])[-1]["content"])


def test_acpx_completes_a_turn_that_writes_a_file(fake_home):
    text = script(write("a", "text\n"), {"text": "finished"})
    options = ("--agent", "piact acp", "--approve-all", "--format", "quiet")
    printed = run(fake_home, require("acpx"), *options, "exec", text, cwd=fake_home.project).stdout
    assert printed.strip().removeprefix("> pi is still starting…") == "finished"
    assert (fake_home.project / "a").read_text() == "text\n"
