"""Where piact keeps things. Relays import this, so it stays on the standard library's lightest parts."""

import os
import stat
import zlib

from actors.errors import Refused

# In the environment of a pi, and so of all that it starts: which hub, which pi and which of its turns.
MARKS = HUB_MARK, PI_MARK, TURN_MARK = "PIACT_HUB", "PIACT_PI", "PIACT_TURN"

# Python's arguments. Without -I, a project's own `actors` folder would shadow ours.
RUN_PIACT = ("-I", "-m", "piact")
RUN_HUB = ("-X", "no_debug_ranges", *RUN_PIACT, "hub")  # tracebacks' columns are not worth their memory


def _xdg(variable: str, default: str) -> str:
    value = os.environ.get(variable, "")
    return os.path.join(value if os.path.isabs(value) else os.path.expanduser(default), "piact")


def config_file() -> str:
    return os.path.join(_xdg("XDG_CONFIG_HOME", "~/.config"), "config.toml")


def private(folder: str) -> str:
    """Make the folder if need be, and make sure that it is this user's alone."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    if os.lstat(folder).st_uid != os.getuid():
        raise Refused(f"{folder} belongs to another user. Remove it, and try again.")
    if stat.S_IMODE(os.stat(folder).st_mode) != 0o700:
        os.chmod(folder, 0o700)
    return folder


def owner_only(path: str, flags: int) -> int:
    """An `opener` for `open`: a file that it creates is this user's alone."""
    return os.open(path, flags, 0o600)


def umask() -> int:
    mask = os.umask(0o077)  # it can be read only by setting it
    os.umask(mask)
    return mask


def state_dir(name: str = "") -> str:
    root = private(_xdg("XDG_STATE_HOME", "~/.local/state"))
    return private(os.path.join(root, name)) if name else root


def log_file() -> str:
    return os.path.join(state_dir(), "hub.log")


def socket_file() -> str:
    """One for each state folder, but not inside it: a socket's path has room for about 100 bytes."""
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    folder = os.path.join(runtime if os.path.isdir(runtime) else "/tmp", f"piact-{os.getuid()}")
    return os.path.join(private(folder), f"{zlib.crc32(os.fsencode(state_dir())):08x}.sock")


def build() -> int:
    """When this piact was installed. Another value means another version; 0, that it is being replaced."""
    try:
        return os.stat(__file__).st_mtime_ns
    except OSError:
        return 0
