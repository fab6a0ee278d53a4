# Set-up shared by the suites and the benchmarks. Source it from the root of the checkout.

# Downloads outlive the checkout, so that a second run is quick.
export SEQTOOL_CACHE="${SEQTOOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/seqtool}"
mkdir -p "$SEQTOOL_CACHE"

workspace_version() {
  sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml
}

# Builds the debug binary and names it in $SEQTOOL, unless the caller already named one.
need_seqtool() {
  if [ -z "${SEQTOOL:-}" ]; then
    cargo build --locked --quiet
    export SEQTOOL="${CARGO_TARGET_DIR:-$PWD/target}/debug/seqtool"
  fi
}

# Puts a virtual environment with the given pip requirements first on PATH. $VENV names one other than the usual.
need_python() {
  local venv="$SEQTOOL_CACHE/${VENV:-venv}" programs=bin
  [ "${OS:-}" != Windows_NT ] || programs=Scripts
  [ -x "$venv/$programs/pip" ] || python3 -m venv "$venv"
  "$venv/$programs/pip" install --quiet --disable-pip-version-check "$@"
  export PATH="$venv/$programs:$PATH"
}

# Installs those of the given Debian packages that are missing.
need_debian() {
  local missing=() package sudo=()
  for package in "$@"; do
    dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
}
