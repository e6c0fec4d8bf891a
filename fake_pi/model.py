"""A scripted, OpenAI-compatible model on loopback, so the real `pi` runs with no key or network.

    python -m fake_pi.model AGENT_DIR     writes AGENT_DIR/{models,settings}.json, then serves
    PI_CODING_AGENT_DIR=AGENT_DIR PI_OFFLINE=1 pi --mode rpc

It plays the scripts of `fake_pi.script`. AGENT_DIR/requests.jsonl records what it was asked.
"""

import json
import sys
import threading
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from fake_pi.script import FAILURE, Json, deltas, next_step


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True
    server: "Model"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        with suppress(ConnectionError):  # pi aborted or died, which many scripts are for
            step = next_step(json.loads(body)["messages"])
            with self.server.log.open("ab") as log:
                log.write(body + b"\n")
            self.send_response(step.get("status", 200))
            self.send_header("Content-Type", "application/json" if "status" in step else "text/event-stream")
            self.end_headers()
            if "status" in step:
                self.wfile.write(json.dumps({"error": {"message": FAILURE}}).encode())
            else:
                self.stream(step)

    def stream(self, step: Json) -> None:
        for kind, text in deltas(step):
            self.send({"reasoning_content" if kind == "thinking" else "content": text})
            if delay := step.get("delay"):
                time.sleep(delay)
        for index, tool in enumerate(step.get("tools", [])):
            function = {"name": tool["name"], "arguments": json.dumps(tool["args"])}
            call = {"index": index, "id": f"call_{uuid.uuid4().hex[:12]}", "type": "function"}
            self.send({"tool_calls": [{**call, "function": function}]})
        if self.server.closed.wait(step.get("hang", 0)):
            return
        usage = {"prompt_tokens": 1200, "completion_tokens": 34, "total_tokens": 1234}
        self.send({}, step.get("finish", "tool_calls" if step.get("tools") else "stop"), usage=usage)
        self.wfile.write(b"data: [DONE]\n\n")

    def send(self, delta: Json, finish: str | None = None, **more: Any) -> None:
        chunk = {"id": "scripted", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}], **more}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Model(ThreadingHTTPServer):
    """Serves from a background thread, and points the pi config in `agent_dir` at itself."""

    def __init__(self, agent_dir: Path) -> None:
        self.closed = threading.Event()
        super().__init__(("127.0.0.1", 0), Handler)
        agent_dir.mkdir(parents=True, exist_ok=True)
        self.log = agent_dir / "requests.jsonl"
        provider = {
            "baseUrl": f"http://127.0.0.1:{self.server_port}/v1",
            "api": "openai-completions",
            "apiKey": "none",
            "models": [
                {"id": name, "reasoning": True, "input": ["text", "image"], "contextWindow": 2_000_000}
                for name in ("alpha", "beta")
            ],
        }
        (agent_dir / "models.json").write_text(json.dumps({"providers": {"scripted": provider}}))
        settings = {"defaultProvider": "scripted", "defaultModel": "alpha", "quietStartup": True}
        (agent_dir / "settings.json").write_text(json.dumps(settings))
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def requests(self) -> list[Json]:
        lines = self.log.read_bytes().split(b"\n") if self.log.exists() else []
        return [json.loads(line) for line in lines[:-1]]  # the last may be half written

    def close(self) -> None:
        self.closed.set()
        self.shutdown()
        self.server_close()


if __name__ == "__main__":
    print(f"serving on 127.0.0.1:{Model(Path(sys.argv[1])).server_port}", flush=True)
    threading.Event().wait()
