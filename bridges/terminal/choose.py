"""Which conversation a terminal shows. To add a kind, add a case."""

from actors.client import Client, Window
from actors.companion.client import TutorClient
from actors.errors import NotFound, Refused


async def window(client: Client, target: list[str]) -> Window:
    """Called again after a crash, and once the conversation has been cleared."""
    match target:
        case ["new", id]:
            return await client.create(client.launch, id)
        case ["companion", transcript]:
            return await TutorClient(client, transcript).create(client.launch)
        case ["stored", id]:
            try:
                return await client.open(client.launch, id)
            except NotFound as error:
                raise Refused(f"{error} `piact attach` lists them.") from None
    raise Refused("The running hub is older than this piact. Run `piact stop`, and try again.")
