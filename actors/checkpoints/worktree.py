"""Asks git what differs in a work tree. Nothing here writes in the repository. These functions block."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field

from actors import places, store
from actors.checkpoints import files
from actors.checkpoints.files import File, Uncovered
from actors.launch import Launch

PATIENCE = 15
MOST_NAMED = 200  # on a command line; for more, the whole commit is listed
NO_COMMIT = "(initial)"
_VIMS_OWN = re.compile(r"\? (.*/)?(\.[^/]*)?\.(sw[k-p]|un~)", re.DOTALL)  # its swap and undo files


@dataclass
class Status:
    head: str = NO_COMMIT
    tracked: set[str] = field(default_factory=set)  # that differ from `head`
    untracked: set[str] = field(default_factory=set)
    ignored: list[str] = field(default_factory=list)  # a folder ends in a slash


class WorkTree:
    def __init__(self, launch: Launch) -> None:
        self._env = {**launch.env, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
        self.root = launch.cwd
        try:
            self.root = os.path.realpath(self._git("rev-parse", "--show-toplevel").removesuffix("\n"))
        except Uncovered:
            raise Uncovered("this is no git work tree") from None
        if self.root == os.path.realpath(store.resolve(launch, "~")):  # dotfiles: all else is untracked there
            raise Uncovered("the git work tree is your home folder")

    def _git(self, *arguments: str, input: str = "", **env: str) -> str:
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self.root,
                env=self._env | env,
                input=os.fsencode(input),
                capture_output=True,
                timeout=PATIENCE,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Uncovered(f"git failed: {error}") from None
        if done.returncode and done.stderr:
            raise Uncovered(f"git failed: {done.stderr.decode(errors='replace').strip()[-300:]}")
        return os.fsdecode(done.stdout)

    def status(self) -> Status:
        flags = "--porcelain=v2 -z --branch --no-ahead-behind --no-renames -uall --ignored=matching"
        status = Status()
        for line in self._git("status", *flags.split(), "--ignore-submodules=all").split("\0"):
            if line.startswith("# branch.oid "):
                status.head = line.split()[2]
            elif line.startswith(("1 ", "u ")):
                status.tracked.add(line.split(" ", 8 if line[0] == "1" else 10)[-1])
            elif line.startswith("! ") or _VIMS_OWN.fullmatch(line):
                status.ignored.append(line[2:])
            elif line.startswith("? ") and not line.endswith("/"):  # with a slash, a repository of its own
                status.untracked.add(line[2:])
        return status

    def between(self, old: str, new: str) -> set[str]:
        """The files that differ between two commits."""
        if old == new:
            return set()
        commits = [commit for commit in (old, new) if commit != NO_COMMIT]
        command = ("diff-tree", "--ignore-submodules=all") if len(commits) == 2 else ("ls-tree",)
        return set(self._git(*command, "-r", "-z", "--name-only", *commits).split("\0")[:-1])

    def checked_out(self, commit: str, names: Sequence[str]) -> dict[str, File | Uncovered | None]:
        """These files as a checkout writes them, line endings and filters included."""
        found: dict[str, File | Uncovered | None] = dict.fromkeys(names)
        if names and commit != NO_COMMIT:
            with tempfile.TemporaryDirectory(dir=places.state_dir("scratch")) as scratch:
                plain = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
                index, listed = f"{scratch}/index", "\0".join(names)
                wanted = names if len(names) <= MOST_NAMED else ()
                entries = self._git("--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", *wanted)
                self._git(*plain, "update-index", "-z", "--index-info", input=entries, GIT_INDEX_FILE=index)
                checkout = ("checkout-index", "-q", "-z", "--stdin", f"--prefix={scratch}/files/")
                self._git(*plain, *checkout, input=listed, GIT_INDEX_FILE=index)
                for name in names:
                    try:
                        found[name] = files.read(f"{scratch}/files/{name}")
                    except Uncovered as why:
                        found[name] = why
        return found
