# Metabase with the DuckDB driver. The stock image is Alpine, where the driver's native library cannot load.
# The build context is this folder, and no build argument is needed.

# The driver's version is that of its DuckDB plus a release number, and that DuckDB must be the pipeline's.
ARG DUCKDB_VERSION=1.5.5
ARG DRIVER_VERSION=1.5.5.0
# The newest in the driver's metabase_versions.json.
ARG METABASE_VERSION=0.63.17

FROM python:3.11.13-slim-bookworm AS extensions
ARG DUCKDB_VERSION
COPY install_extensions.py /
RUN pip install --no-cache-dir \
        duckdb==${DUCKDB_VERSION} \
        duckdb-extension-ducklake==${DUCKDB_VERSION} \
        duckdb-extension-httpfs==${DUCKDB_VERSION} \
        duckdb-extension-icu==${DUCKDB_VERSION} \
        duckdb-extension-postgres-scanner==${DUCKDB_VERSION} \
    && python /install_extensions.py /extensions

FROM debian:13.7-slim
ARG DRIVER_VERSION
ARG METABASE_VERSION
# Metabase draws the charts of e-mails and Slack messages itself, with the font packages.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl openjdk-21-jre-headless \
        fontconfig fonts-dejavu-core libfreetype6 libharfbuzz0b \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 2000 --user-group --create-home metabase \
    && install --directory --owner metabase --group metabase \
        /home/metabase/plugins /home/metabase/data /home/metabase/.duckdb
ADD --chown=metabase:metabase \
    https://downloads.metabase.com/v${METABASE_VERSION}/metabase.jar /home/metabase/
ADD --chown=metabase:metabase \
    https://github.com/motherduckdb/metabase_duckdb_driver/releases/download/${DRIVER_VERSION}/duckdb.metabase-driver.jar \
    /home/metabase/plugins/
# DuckDB looks here before it would download anything.
COPY --from=extensions --chown=metabase:metabase /extensions /home/metabase/.duckdb/extensions

# MB_DB_FILE is used only if MB_DB_TYPE and its companions do not name a PostgreSQL database.
ENV HOME=/home/metabase \
    LANG=C.UTF-8 \
    TZ=UTC \
    MB_PLUGINS_DIR=/home/metabase/plugins \
    MB_DB_FILE=/home/metabase/data/metabase.db \
    MB_JETTY_HOST=0.0.0.0 \
    MB_ANON_TRACKING_ENABLED=false \
    MB_CHECK_FOR_UPDATES=false \
    MB_LOAD_SAMPLE_CONTENT=false
USER metabase
WORKDIR /home/metabase
EXPOSE 3000
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m \
    CMD ["curl", "--fail", "--silent", "http://127.0.0.1:3000/api/health"]
CMD ["java", "--add-opens", "java.base/java.nio=ALL-UNNAMED", "-jar", "metabase.jar"]
