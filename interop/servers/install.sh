# Source this after scripts/common.sh.

# Puts SeaweedFS, the S3 server, on PATH. Debian has none, so it comes from conda-forge unless it is there already.
need_seaweedfs() {
  local home="$SEQTOOL_CACHE/seaweedfs"
  export PATH="$PATH:$home/bin"
  command -v weed >/dev/null && return

  if ! command -v micromamba >/dev/null; then
    echo "install SeaweedFS (weed), or micromamba to fetch it" >&2
    return 1
  fi
  micromamba create --quiet --yes --prefix "$home" --override-channels --channel conda-forge seaweedfs >/dev/null
}

# Puts PostgreSQL and MariaDB on PATH, servers and clients.
need_databases() {
  need_debian postgresql mariadb-server sqlite3 openssl
  PATH="$PATH:/usr/sbin:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)"
}
