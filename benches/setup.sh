# What every benchmark needs. Source it first: it moves to the root of the checkout.
set -euo pipefail
[ -z "${SEQTOOL:-}" ] || SEQTOOL=$(realpath "$SEQTOOL")
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/common.sh

need_debian time
export PYTHONPATH="$PWD/benches:$PWD/interop"

if [ -z "${SEQTOOL:-}" ]; then
  cargo build --release --locked --quiet
  export SEQTOOL="${CARGO_TARGET_DIR:-$PWD/target}/release/seqtool"
fi
