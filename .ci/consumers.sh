# Install the programs that the export tests load graphs into, and tell the tests where they are.
# Source it from bash, with the project's virtual environment active: . .ci/consumers.sh FOLDER
# It needs Java 17 and Maven, and for the current Neo4j a JDK of 21 or later: JAVA_21_HOME, or the newest in /usr/lib/jvm.
# The consumers that are plain Python packages come with the extra `consumers`.

consumers=$(mkdir -p "$1" && cd "$1" && pwd)
consumers_neo4j=$(cd "$(dirname "${BASH_SOURCE[0]}")/../tests/export/neo4j" && pwd)
export BIOTOPE_TEST_NEO4J=$consumers/neo4j BIOTOPE_TEST_NEO4J_CURRENT=$consumers/neo4j-current
export BIOTOPE_TEST_KGX_PYTHON=$consumers/kgx/bin/python BIOTOPE_TEST_KOZA=$consumers/koza/bin/koza
export BIOTOPE_TEST_SSSOM_PYTHON=$consumers/sssom/bin/python

# install_neo4j VERSION FOLDER JDK
install_neo4j() {
    MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC" mvn --batch-mode --quiet \
        --file "$consumers_neo4j/pom.xml" -Dneo4j.version="$1" -Dmaven.artifact.threads=16 -DoutputDirectory="$2" \
        -DmarkersDirectory="$consumers/markers" dependency:copy-dependencies &&
        "$3/bin/javac" -proc:none -nowarn -cp "$2/*" -d "$2" "$consumers_neo4j/Dump.java" &&
        ln -sf "$3/bin/java" "$2/java"
}

newest_jdk() {
    grep -H '^JAVA_VERSION=' /usr/lib/jvm/*/release | sort -t '"' -k 2 -V | tail -n 1 | sed 's|/release:.*||'
}

# install_apart NAME PACKAGE...: for programs that pin other versions of our dependencies. uv takes seconds.
install_apart() {
    { command -v uv >/dev/null || python -m pip install --quiet --disable-pip-version-check uv; } &&
        uv venv --quiet --allow-existing --python "$(command -v python)" "$consumers/$1" &&
        uv pip install --quiet --python "$consumers/$1/bin/python" "${@:2}"
}

{
    install_neo4j 5.26.30 "$BIOTOPE_TEST_NEO4J" "$(dirname "$(dirname "$(readlink -f "$(command -v javac)")")")" &&
        install_neo4j 2026.08.1 "$BIOTOPE_TEST_NEO4J_CURRENT" "${JAVA_21_HOME:-$(newest_jdk)}"
} &
consumers_job=$!
install_apart kgx 'kgx==2.7.*' && install_apart koza 'koza==2.7.*' 'duckdb<2' &&
    install_apart sssom 'sssom==0.4.*' && wait "$consumers_job"
