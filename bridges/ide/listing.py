"""`piact ide`: the editors that /ide would offer. It needs no hub."""

import json
import os

from actors.ide import state


def listing(as_json: bool) -> str:
    editors = state.live(state.folder(os.environ))
    if as_json:
        fields = {"pid", "app", "cwd", "timestamp"}  # never the selection
        rows = [
            one.model_dump(include=fields)
            | {"name": one.name, "argv": one.argv or [], "file": one.file or None}
            for one in editors
        ]
        return json.dumps(rows, indent=2)
    return "\n".join(editor.label for editor in editors) or state.NONE_LIVE
