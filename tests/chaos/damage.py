"""Strategies that start from a valid file, so that their input gets past a parser's first check."""

import json
import re
from contextlib import suppress
from functools import partial
from itertools import product

from hypothesis import strategies as st

TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"(?P<key>:)?|[\w.+-]++(?! =)|[\[{]')
AWKWARD = [
    *("null", "true", "0", "-1", "0.5", '""', '"other"', "[]", "{}", "[null]", '{"other": 1}'),
    *(str(2**64), "9" * 400, "9" * 5000, "1e308", "1e999", "NaN", "nan", "inf"),
    *(r'"\ud800"', r'"a\u0000b"', r'"a\nb\u001b"', '"\'"', f'"{"long" * 2000}"'),
    *("[" * depth + "]" * depth for depth in (150, 600, 5000)),
]
# Hypothesis's own choices favour a file's first tokens, and there is little here to shrink.
randoms = st.randoms(use_true_random=True)


def styles(text):
    """As it is, and as other editors and systems would save it."""
    return [
        (mark + newline * blanks + text.replace("\n", newline * (1 + blanks))).encode()
        for mark, newline, blanks in product(["", "\ufeff"], ["\n", "\r\n"], [0, 1])
    ]


def damaged(text):
    """With a few values replaced or members lost, and then perhaps restyled, cut short or overwritten."""
    return randoms.map(partial(_damage, text, list(TOKEN.finditer(text))))


def json_lines(*values):
    return "".join(json.dumps(value, separators=(",", ":")) + "\n" for value in values)


def _damage(text, tokens, random):
    for token in sorted(random.sample(tokens, random.choice([0, 1, 1, 1, 2, 3])), key=re.Match.start)[::-1]:
        start, end = token.span()
        if token[0] in "[{":
            with suppress(ValueError, RecursionError):
                end = json.JSONDecoder().raw_decode(text, start)[1]
        text = text[:start] + ('"other":' if token["key"] else random.choice(AWKWARD)) + text[end:]
    data = random.choice([text.encode()] * 12 + styles(text))
    at, junk = random.randrange(len(data)), random.randbytes(random.randint(1, 4))
    return random.choice([*[data] * 6, data[:at], data[:at] + junk + data[at + len(junk) :]])
