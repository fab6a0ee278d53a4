"""The declared types agree with the extension."""

import subprocess
import sys
from collections.abc import Sequence
from typing import Literal, get_type_hints

import pyarrow as pa
import pytest
import seqtool
from seqtool import _native, _options


def test_the_stubs_describe_the_extension(tmp_path):
    (tmp_path / "allowed").write_text("seqtool._native.__all__")
    command = [sys.executable, "-m", "mypy.stubtest", "seqtool._native", "--allowlist", "allowed"]
    subprocess.run(command, cwd=tmp_path, check=True)


@pytest.mark.parametrize("kind", ["ReadOptions", "LookupOptions", "CreateOptions", "TableOptions"])
def test_every_declared_option_is_taken(testdata, tmp_path, kind):
    call = {
        "ReadOptions": lambda **options: seqtool.open(testdata / "words.seq", **options),
        "LookupOptions": lambda **options: seqtool.MapFile(testdata / "mapfile", **options),
        "CreateOptions": lambda **options: seqtool.create(tmp_path / "out", "Text", "Text", **options),
        "TableOptions": lambda **options: seqtool.write_arrow(
            pa.table({"n": [1]}), tmp_path / "out", **options
        ),
    }[kind]

    for name in get_type_hints(getattr(_options, kind)):
        with pytest.raises(TypeError, match=f"^{name}: "):
            call(**{name: object()})


def test_the_types_are_those_of_the_engines_declarations():
    types = {
        "Switch": [bool],
        "Number": [int],
        "Text": [str, Literal["none", "record", "block"]],
        "Bytes": [str | bytes],
        "Path": [_options.Path],
        "Paths": [_options.Path | Sequence[_options.Path]],
        "Pairs": [dict[str, str]],
        "Range": [_options.Split | tuple[int, int]],
        "Marker": [bytes],
    }
    reading, writing = _native.declared()
    # These are for converting a folder file by file, which only the command line does.
    del writing["resume"], writing["gone"], writing["keep_format"]

    for declared, typed, own in [
        (reading, _options.ReadOptions, {"nanoseconds"}),
        (writing, _options.TableOptions, {"key", "key_class", "value_class", "rows"}),
    ]:
        hints = get_type_hints(typed)
        assert hints.keys() == declared.keys() | own
        assert [name for name, kind in declared.items() if hints[name] not in types[kind]] == []
