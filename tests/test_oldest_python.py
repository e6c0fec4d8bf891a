"""What the oldest Python that we support does differently from the one that runs the tests."""

import ast

from tests.support.home import REPO


def test_nothing_is_raised_in_a_handler_of_groups():
    """Before 3.11.4, as in Debian 12, it comes out wrapped in a group, which no plain handler catches."""
    raising = [
        f"{path.relative_to(REPO)}:{node.lineno}"
        for package in ("actors", "bridges", "supervisors")
        for path in (REPO / package).rglob("*.py")
        for block in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(block, ast.TryStar)
        for handler in block.handlers
        for node in ast.walk(handler)
        if isinstance(node, ast.Raise)
    ]
    assert raising == []
