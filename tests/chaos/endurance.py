"""Long use and wide use of one hub. Each returns its figures, and fails if a promise broke."""

from contextlib import suppress

import psutil

from tests.support.acp import Editor
from tests.support.home import Home, bash, script, wait_for
from tests.support.hub import configure, status

GROWTH = 1.1  # of the hub's memory, after the first tenth of a soak


def soak(turns=2000, conversations=50, visit=4):
    """One editor goes round the conversations and leaves them all open. Each visit wakes a parked pi."""
    with Home() as home:
        editor = Editor(home)
        sessions = [home.write_session(0) for _ in range(conversations)]
        hub, sizes = psutil.Process(status(home)["hub"]["pid"]), []
        for n in range(turns):
            steps = script(bash("seq 20"), {"count": 50, "last": f"end {n}"})
            place = n // visit % conversations
            if n == place * visit:
                editor.load(sessions[place])
            assert editor.turn(sessions[place], steps) == "end_turn"
            assert f"end {n}" in editor.text()
            editor.forget()
            if (n + 1) % (turns // 10) == 0:
                home.model.log.unlink()
                sizes.append(hub.memory_info().rss / 2**20)
        assert len(status(home)["conversations"]) == conversations
        figures = f"hub RSS at each tenth, MB: {' '.join(f'{size:.1f}' for size in sizes)}"
        assert max(sizes) <= GROWTH * sizes[0], figures
        return f"{turns} turns over {conversations} conversations; {figures}"


def crowd(conversations=200, editors=32, cap=32, fake=False):
    """Every conversation is given a prompt at once."""
    with Home(fake=fake) as home:
        configure(home, f"max_live = {cap}")
        seats = [Editor(home) for _ in range(editors)]
        hub, most = psutil.Process(status(home)["hub"]["pid"]), 0
        turns = [
            seats[n % editors].prompt(home.write_session(1), script(bash(f"sleep 1; echo {n} >> ran")))
            for n in range(conversations)
        ]

        def all_ended():
            nonlocal most
            with suppress(psutil.Error):
                pis = [child for child in hub.children() if "PIACT_PI" in child.environ()]
                most = max(most, sum(pi.status() != psutil.STATUS_ZOMBIE for pi in pis))
            return all(turn.done() for turn in turns)

        wait_for(all_ended, "every turn ends", seconds=60 + 3 * conversations)
        assert [turn.result()["stopReason"] for turn in turns] == ["end_turn"] * conversations
        assert sorted(map(int, (home.project / "ran").read_text().split())) == list(range(conversations))
        assert not any("Continuing the turn" in seat.text() for seat in seats), "a busy pi was ended"
        assert most <= cap + 1, f"{most} pi processes ran at once"  # and the spare
        size = hub.memory_info().rss / 2**20
        return f"{conversations} conversations, {editors} editors: at most {most} pi, hub RSS {size:.0f} MB"
