# Install the programs that the export tests load graphs into, and tell the tests where they are.
# Source it from bash, with the project's virtual environment active: . .ci/consumers.sh FOLDER
# It needs Java 17 and Maven. The consumers that are Python packages come with the extra `consumers`.

consumers=$(mkdir -p "$1" && cd "$1" && pwd)
consumers_neo4j=$(cd "$(dirname "${BASH_SOURCE[0]}")/../tests/export/neo4j" && pwd)
export BIOTOPE_TEST_NEO4J=$consumers/neo4j BIOTOPE_TEST_KGX_PYTHON=$consumers/kgx/bin/python

install_neo4j() {
    MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC" mvn --batch-mode --quiet \
        --file "$consumers_neo4j/pom.xml" -Dmaven.artifact.threads=16 -DoutputDirectory="$BIOTOPE_TEST_NEO4J" \
        -DmarkersDirectory="$consumers/markers" dependency:copy-dependencies &&
        javac -proc:none -nowarn -cp "$BIOTOPE_TEST_NEO4J/*" -d "$BIOTOPE_TEST_NEO4J" "$consumers_neo4j/Dump.java"
}

# KGX pins other versions of our dependencies, so it has an environment of its own. uv fills it in seconds.
install_kgx() {
    { command -v uv >/dev/null || python -m pip install --quiet --disable-pip-version-check uv; } &&
        uv venv --quiet --allow-existing --python "$(command -v python)" "$consumers/kgx" &&
        uv pip install --quiet --python "$BIOTOPE_TEST_KGX_PYTHON" 'kgx==2.7.*'
}

install_neo4j &
consumers_job=$!
install_kgx && wait "$consumers_job"
