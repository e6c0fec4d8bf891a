"""A supervision tree as data: its children, and under those their named tasks."""

from collections.abc import Iterator

from trio.lowlevel import Task

from actors.view import Json
from supervisors.supervisor import Child


def outline(child: Child) -> Json:
    below = map(outline, child.children) if child.children else _tasks(child.task)
    return {"name": child.name, "restarts": child.restarts, "children": list(below)}


def _tasks(parent: Task | None) -> Iterator[Json]:
    """A task that was given no name has its function's, with a dot. It is plumbing, and is looked through."""
    tasks = [task for nursery in (parent.child_nurseries if parent else ()) for task in nursery.child_tasks]
    for task in sorted(tasks, key=lambda task: task.name):
        if "." in task.name:
            yield from _tasks(task)
        else:
            yield {"name": task.name, "restarts": 0, "children": list(_tasks(task))}
