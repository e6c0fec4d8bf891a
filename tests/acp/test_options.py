import pytest

from actors.config import Config
from actors.view import Model
from bridges.acp.options import Options

IDS = ["a/claude-sonnet", "a/opus[1m]", "local/oss", "local/oss:20b", "o/gpt-5", "o/gpt-5-mini"]
MODELS = [Model(id, "Little" if "mini" in id else id) for id in IDS]


@pytest.mark.parametrize(
    ("patterns", "ids"),
    [
        (("Sonnet", "o/*:high"), ["a/claude-sonnet", "o/gpt-5", "o/gpt-5-mini"]),
        (("gpt-5:low", "a/sonnet"), ["a/claude-sonnet", "o/gpt-5"]),
        (("opus[1m]", "oss:20b", "little"), ["a/opus[1m]", "local/oss:20b", "o/gpt-5-mini"]),
        (("nothing",), IDS),
    ],
)
def test_enabled_models_take_the_patterns_that_pi_does(patterns, ids):
    enabled = Options(False, frozenset(), patterns, Config()).enabled(MODELS)
    assert sorted(model.id for model in enabled) == ids
