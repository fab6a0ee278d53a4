import os
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from uuid import uuid4

import pytest
import servers.hdfs
import servers.s3
from cli import seqtool
from stores import BLOCK_SIZE, HdfsFolder, S3Folder


@pytest.fixture(scope="session", autouse=True)
def running(tmp_path_factory):
    """Both servers, started side by side. No test runs without static keys and a loopback endpoint."""
    starts = [
        servers.s3.start(tmp_path_factory.mktemp("s3")),
        servers.hdfs.start(tmp_path_factory.mktemp("hdfs"), BLOCK_SIZE),
    ]
    with ExitStack() as stack:
        with ThreadPoolExecutor() as pool:
            s3, hdfs = pool.map(stack.enter_context, starts)
        os.environ.update(s3.environment() | hdfs.environment())
        yield s3, hdfs


@pytest.fixture
def s3(running):
    return S3Folder(running[0], uuid4().hex)


@pytest.fixture
def hdfs(running):
    return HdfsFolder(running[1], uuid4().hex)


@pytest.fixture(params=["s3", "hdfs"])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def text(tmp_path_factory):
    """20 MB of sorted, random key/value text: many HDFS blocks, and three parts of an upload."""
    chance = random.Random(1)
    path = tmp_path_factory.mktemp("local") / "records.tsv"
    path.write_text("".join(f"key{n:06}\t{chance.randbytes(500).hex()}\n" for n in range(20_000)))
    return path


@pytest.fixture(scope="session")
def big(text):
    path = text.with_name("big.seq")
    seqtool("convert", text, "-o", path, "--compression", "none")
    return path


@pytest.fixture(scope="session")
def small(big):
    path = big.with_name("small.seq")
    seqtool("cat", big, "--limit", 300, "-o", path)
    return path
