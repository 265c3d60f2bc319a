#!/bin/sh
# install-programs.sh postgres|tools: install whichever programs are missing, into .tools where possible.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh
PATH="$PWD/.tools/bin:$PATH"
# Under root, PostgreSQL runs as another user, who must be able to read it.
umask 022

GET_CONDA="Install micromamba (one file, no root needed: see 'Micromamba Installation' in the Mamba manual,
or 'brew install micromamba'), or mamba or conda, then run this again."

install_conda() {
    for conda in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
        have "$conda" || continue
        if [ -d .tools/conda-meta ]; then verb=install; else verb=create; fi
        # Told not to ask, `create` may clear the folder.
        [ $verb = install ] || [ -z "$(ls -A .tools 2>/dev/null)" ] ||
            fail ".tools holds something else than a conda environment, and has been left alone. Move or remove it."
        say "Installing $* from conda-forge into .tools"
        "$conda" "$verb" --quiet --yes --prefix "$PWD/.tools" --override-channels -c conda-forge "$@" >/dev/null
        return
    done
    return 1
}

have_postgres() {
    .venv/bin/python -c 'from lakehouse.local.postgres import find_bin_dir; find_bin_dir()' 2>/dev/null
}

postgres() {
    have_postgres && return
    # conda-forge first: the system's package needs root and starts a server of its own.
    install_conda postgresql || install_system postgresql "postgresql-server postgresql-contrib" || true
    have_postgres || fail "No PostgreSQL server (14 or later) is installed, and none could be.
$GET_CONDA
Or have root install the system's postgresql package."
}

have_jdk() {
    javac -version 2>&1 | grep -Eq '^javac (1[7-9]|[2-9][0-9])'
}

# The library inside Metabase's DuckDB driver, at the version of the image. Maven fetches it from the
# repository that its own settings name.
jdbc() {
    version=$(grep '^ARG DRIVER_VERSION=' docker/metabase/Dockerfile)
    version=${version#*=}
    [ ! -f ".venv/share/java/duckdb_jdbc-$version.jar" ] || return 0
    say "Installing DuckDB's JDBC library $version with Maven"
    mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
        -Dartifact="org.duckdb:duckdb_jdbc:$version" -DoutputDirectory="$PWD/.venv/share/java" >&2
}

have_node() {
    have npm && node --version 2>/dev/null | grep -Eq '^v(20\.(19|[2-9][0-9])|22\.(1[3-9]|[2-9][0-9])|2[4-9]|[3-9][0-9])\.'
}

# ESLint, tsc, Prettier and axe-core. package.json pins them, since a lock file would name a registry.
node_packages() {
    [ ! node_modules/.installed -nt package.json ] || return 0
    say "Installing the checks of the report's scripts with npm"
    npm install --no-package-lock --no-audit --no-fund --no-update-notifier --ignore-scripts --loglevel error >&2 &&
        : >node_modules/.installed
}

have_broker() {
    have valkey-server || have redis-server
}

tools() {
    set --
    have minio || set -- "$@" minio-server
    # Midnight Commander is called mc too.
    mc --version 2>/dev/null | grep -q MinIO || set -- "$@" minio-client
    have_broker || set -- "$@" valkey-server
    have docker-compose || set -- "$@" docker-compose
    have actionlint || set -- "$@" actionlint
    have geckodriver || set -- "$@" geckodriver
    have_node || set -- "$@" nodejs
    have_jdk || set -- "$@" openjdk
    have mvn || set -- "$@" maven
    [ $# = 0 ] || install_conda "$@" || say "warning: could not install $*, so what needs them cannot run.
$GET_CONDA"

    have_broker || install_system redis-server valkey ||
        say "warning: Airflow's workers cannot run. They need Valkey or Redis."

    { have_jdk && have mvn; } || install_system "default-jdk-headless maven" "java-latest-openjdk-devel maven" || true
    jdbc || say "warning: the dashboards' tests cannot run. They need Maven and a JDK, 17 or later."

    have chromium || have chromium-browser || have google-chrome || install_system chromium chromium ||
        say "warning: the report's browser tests cannot run. Have root install the system's chromium package."

    have firefox-esr || have firefox || install_system firefox-esr firefox || install_conda firefox ||
        say "warning: the report's tests in Firefox cannot run. Have root install the system's firefox-esr package."

    node_packages || say "warning: the report's scripts cannot be checked. They need npm and Node.js 20.19 or later."

    have pgbouncer || [ -x /usr/sbin/pgbouncer ] || install_system pgbouncer pgbouncer ||
        say "warning: the connection pooler's tests cannot run. Have root install the system's pgbouncer package."
}

case "${1:-}" in
    postgres | tools) "$1" ;;
    *) fail "usage: $0 postgres|tools" ;;
esac
