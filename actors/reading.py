"""Reads what pi has stored of a conversation. These functions block."""

from collections.abc import Iterable, Iterator

from actors import wire
from actors.errors import Refused
from actors.store import Stored


def entries(lines: Iterable[bytes]) -> Iterator[wire.Entry]:
    """Those that are whole. One of a shape that we do not know still links its neighbours."""
    for line in lines:
        try:
            yield wire.ENTRY.validate_json(line)
        except ValueError:
            yield from _salvage(line)


def _salvage(line: bytes) -> Iterator[wire.Entry]:
    try:
        value = wire.loads(line)
        try:
            yield wire.ENTRY.validate_python(value)
        except ValueError:
            yield wire.ENTRY.validate_python({"type": "", "id": value["id"], "parentId": value["parentId"]})
    except (ValueError, LookupError, TypeError):
        return


def branch(stored: Stored) -> list[wire.Entry]:
    """The live conversation: the file's last entry and its ancestors."""
    try:
        with stored.path.open("rb", buffering=1 << 16) as file:
            found = [entry for entry in entries(file) if entry.type != "session"]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Refused(f"Cannot read {stored.path}: {error.strerror}.") from None
    places = {entry.id: place for place, entry in enumerate(found) if entry.id}
    if not places:
        return found  # pi's first format has no tree
    chain, place = [], max(places.values())
    while place >= 0:
        chain.append(entry := found[place])
        if entry.parent_id is None:
            break
        parent = places.get(entry.parent_id, place)
        place = parent if parent < place else place - 1  # where its line is torn, take the one before
    return chain[::-1]
