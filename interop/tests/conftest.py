import random

import pytest
from jvm import Jvm


@pytest.fixture(scope="session")
def hadoop():
    with Jvm("hadoop") as jvm:
        yield jvm


@pytest.fixture(scope="session")
def kv(tmp_path_factory):
    """Key/value text that spans markers and blocks, with values from empty to larger than a codec's chunk."""
    chance = random.Random(1)
    lines = [f"key{chance.randrange(10**6)}\t{'wörd ' * chance.randrange(40)}\n" for _ in range(1500)]
    lines[500] = f"repetitive\t{'ab' * 300_000}\n"
    lines[1000] = f"noisy\t{''.join(chance.choices([chr(c) for c in range(32, 127)], k=600_000))}\n"

    path = tmp_path_factory.mktemp("kv") / "input.tsv"
    path.write_text("".join(lines))
    return path
