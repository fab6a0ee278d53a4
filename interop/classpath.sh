# Source this after scripts/common.sh.

# Prints the classpath of a folder that holds a pom.xml and, if it has code of its own, src/.
# That code may use the classes in interop/common. Nothing is fetched or compiled twice.
java_classpath() {
  local folder=$1 cache="$SEQTOOL_CACHE/java" common jars classes sources=() scratch
  common="$(dirname "${BASH_SOURCE[0]}")/common"
  mkdir -p "$cache"

  jars="$cache/$(sha256sum <"$folder/pom.xml" | cut -c1-16).jars"
  if [ ! -f "$jars" ] || ! tr : '\n' <"$jars" | xargs -d '\n' ls >/dev/null 2>&1; then
    scratch=$(mktemp -p "$cache")
    MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn --batch-mode --quiet --file "$folder/pom.xml" \
      org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath \
      -Dmdep.outputFile="$scratch" >"$scratch.log" 2>&1 || { cat "$scratch.log" >&2; return 1; }
    rm "$scratch.log"
    mv "$scratch" "$jars"
  fi

  if [ ! -d "$folder/src" ]; then
    cat "$jars"
    return
  fi

  mapfile -t sources < <(find "$folder/src" -name '*.java' | sort)
  classes="$cache/$(cat "$jars" "$common"/*.java "${sources[@]}" | sha256sum | cut -c1-16).classes"
  if [ ! -d "$classes" ]; then
    scratch=$(mktemp -d -p "$cache")
    "${JAVA_HOME:+$JAVA_HOME/bin/}javac" -J-XX:TieredStopAtLevel=1 --release 17 -encoding UTF-8 -proc:none \
      -nowarn -cp "$(cat "$jars")" -sourcepath "$common" -d "$scratch" "$common/Serve.java" "${sources[@]}" >&2 || return
    mv -T "$scratch" "$classes" 2>/dev/null || rm -r "$scratch" # Another run got there first.
  fi
  echo "$classes:$(cat "$jars")"
}
