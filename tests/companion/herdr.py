"""Stands in for Herdr 0.8.2's command line. $HERDR_SOCKET_PATH is a JSON file, which holds its panes.

The file's `fail` maps a verb to the error code with which that verb fails. A pane runs nothing: `typed` is
what it was told to run.
"""

import argparse
import json
import os
import sys
from pathlib import Path


def main():
    parser = argparse.ArgumentParser(prog="herdr", allow_abbrev=False)
    parser.add_argument("--version", action="version", version="herdr 0.8.2")
    verbs = parser.add_subparsers(required=True).add_parser("pane").add_subparsers(dest="verb", required=True)
    get, close, run, split, layout = map(verbs.add_parser, ("get", "close", "run", "split", "layout"))
    for verb in (get, close, run, split):
        verb.add_argument("id")
    run.add_argument("words", nargs="+")
    split.add_argument("--direction", choices=("right", "down"), required=True)
    split.add_argument("--no-focus", action="store_true")
    layout.add_argument("--current", action="store_true")
    asked = parser.parse_args()

    file = Path(os.environ["HERDR_SOCKET_PATH"])
    server = json.loads(file.read_text())
    panes, id = server["panes"], getattr(asked, "id", None)
    name = "cli:request" if asked.verb == "run" else f"cli:pane:{asked.verb}"
    if code := server.get("fail", {}).get(asked.verb) or (id and id not in panes and "pane_not_found"):
        sys.exit(json.dumps({"id": name, "error": {"code": code, "message": f"pane {id}: {code}"}}))
    result = {"type": "ok"}
    match asked.verb:
        case "layout":
            listed = [
                {"pane_id": id, "focused": id == server["focus"], "rect": panes[id]["rect"]} for id in panes
            ]
            area = {"x": 0, "y": 0, "width": 400, "height": 60}
            result = {
                "type": "pane_layout",
                "layout": {"area": area, "focused_pane_id": server["focus"], "panes": listed},
            }
        case "split":
            server["made"] = server.get("made", 1) + 1
            new = f"w1:p{server['made']}"
            panes[new] = {"rect": panes[id]["rect"], "direction": asked.direction}
            server["focus"] = server["focus"] if asked.no_focus else new
            result = {"type": "pane_info", "pane": {"pane_id": new, "workspace_id": "w1", "tab_id": "w1:t1"}}
        case "get":
            result = {"type": "pane_info", "pane": {"pane_id": id, "workspace_id": "w1", "tab_id": "w1:t1"}}
        case "run":
            panes[id]["typed"] = " ".join(asked.words)
        case "close":
            del panes[id]
    file.write_text(json.dumps(server))
    if asked.verb != "run":
        print(json.dumps({"id": name, "result": result}))


main()
