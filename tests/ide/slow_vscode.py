"""The VS Code extension in a real code-server, in Chromium. docs/context.md says how to run it."""

import os
import socket
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.home import DEADLINE, require, wait_for
from tests.support.ide import folder_in, output_of, published

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
QUIET += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
SETTINGS = '{"workbench.startupEditor": "none", "extensions.autoCheckUpdates": false}'


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_installed_extension_keeps_its_state_file_true(fake_home):
    home, folder = fake_home, folder_in(fake_home)
    (home.project / "data.json").write_text('{\n"a": 1\n"b": 2\n}\n')
    (home.project / ".env").write_text("KEY=hunter2\n")
    (user := home.root / ".local/share/code-server/User").mkdir(parents=True)
    (user / "settings.json").write_text(SETTINGS)
    home.env["EXTENSIONS_GALLERY"] = "{}"
    beside = Path(require("code-server")).parent  # the Node that it was built for
    home.env["PATH"] = f"{beside}{os.pathsep}{home.env['PATH']}"
    for _ in range(2):
        assert "code-server" in output_of(home, "setup", "vscode")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--auth=none", "--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"]
    subprocess.Popen(["code-server", f"--bind-addr=127.0.0.1:{port}", *flags], env=home.env)
    wait_for(lambda: listens(port), "code-server listens")

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=require("chromium"), args=QUIET).new_page()
        page.set_default_timeout(DEADLINE * 1000)
        page.goto(f"http://127.0.0.1:{port}/?folder={home.project}")

        def select(name, *keys):
            page.get_by_role("treeitem", name=name).dblclick()
            published(folder, lambda buffer: buffer["name"] == name)
            page.locator(".editor-instance .view-line").first.click()
            for key in ("Control+Home", *keys):
                page.keyboard.press(key)

        select("data.json", "ArrowDown", "Shift+ArrowDown", "Shift+ArrowDown")
        lines = '"a": 1\n"b": 2\n'
        found = published(folder, lambda b: (b["selection"] or {}).get("text") == lines and b["diagnostics"])
        buffer = found["active_buffer"]
        assert (buffer["file"], buffer["language"]) == (str(home.project / "data.json"), "json")
        assert [buffer["selection"][end]["line"] for end in ("start", "end")] == [2, 3]
        assert buffer["diagnostics"] == [{"line": 3, "severity": "error", "message": "Expected comma"}]
        assert output_of(home, "ide").startswith(f"VS Code project - {home.project} - pid {found['pid']}")

        select(".env", "Shift+End")
        assert "hunter2" not in str(published(folder, lambda buffer: buffer.get("withheld_at")))
        page.close(run_before_unload=True)
        wait_for(lambda: not list(folder.iterdir()), "the file goes with the window")
    assert "Removed" in output_of(home, "setup", "vscode", "--remove")
