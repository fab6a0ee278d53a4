"""Fails unless every dependency may be shipped in a binary under MIT or Apache-2.0."""

import json
import subprocess
import sys

from license_expression import Licensing

ALLOWED = {
    *[
        "0BSD",
        "Apache-2.0",
        "BSD-2-Clause",
        "BSD-3-Clause",
        "BSL-1.0",
        "bzip2-1.0.6",
        "CC0-1.0",
        "ISC",
        "MIT",
    ],
    *["Apache-2.0 WITH LLVM-exception", "CDLA-Permissive-2.0", "MIT-0", "Unicode-3.0", "Unlicense", "Zlib"],
}


# These have a file in place of a name.
UNNAMED = {"webpki": "ISC"}


def is_allowed(expression: str) -> bool:
    licensing = Licensing()
    parsed = licensing.parse(expression.replace("/", " OR "))
    verdicts = {
        symbol: licensing.TRUE if str(symbol) in ALLOWED else licensing.FALSE for symbol in parsed.symbols
    }
    return bool(parsed.subs(verdicts).simplify() == licensing.TRUE)


def main() -> None:
    metadata = subprocess.check_output(
        ["cargo", "metadata", "--format-version=1", "--locked", "--all-features"]
    )
    packages = json.loads(metadata)["packages"]
    licences = [(p["name"], p["license"] or UNNAMED.get(p["name"], "none")) for p in packages]
    refused = [f"{name}: {licence}" for name, licence in licences if not is_allowed(licence)]
    if refused:
        sys.exit("\n".join(refused))
    print(f"the licences of {len(packages)} packages are permissive")


if __name__ == "__main__":
    main()
