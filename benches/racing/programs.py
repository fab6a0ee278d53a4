"""Builds the Rust programs under benches/, each a workspace of its own."""

import functools
import subprocess
import tomllib
from pathlib import Path

from .workloads import CACHE

BENCHES = Path(__file__).parents[1]


@functools.cache
def built(folder: str) -> Path:
    """The release binary of the package in `folder`."""
    manifest, target = BENCHES / folder / "Cargo.toml", CACHE / "bench-target"
    options = ["--release", "--locked", "--quiet", f"--manifest-path={manifest}", f"--target-dir={target}"]
    subprocess.run(["cargo", "build", *options], check=True)
    return target / "release" / str(tomllib.loads(manifest.read_text())["package"]["name"])
