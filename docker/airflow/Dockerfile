# The pipeline and Airflow, at the versions that the tests run. The build context is the top of the checkout.
ARG MINIO_IMAGE
FROM ${MINIO_IMAGE} AS minio

FROM python:3.11.13-slim-bookworm AS packages
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY lakehouse lakehouse
COPY dags dags
COPY elt elt
COPY gate gate
COPY publish publish
COPY dbt_project dbt_project
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/venv && /opt/venv/bin/pip install --constraint constraints.txt ".[airflow]"

FROM python:3.11.13-slim-bookworm
# The workers' broker.
RUN apt-get update && apt-get install --yes --no-install-recommends redis-server && rm -rf /var/lib/apt/lists
# A new named volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home lakehouse \
    && install --directory --owner lakehouse --group lakehouse /var/lib/lakehouse /var/lib/worker
COPY --from=packages /opt/venv /opt/venv
# Provisioning makes Metabase's read-only key with it.
COPY --from=minio /usr/bin/mc /usr/local/bin/mc
COPY --chmod=755 docker/airflow/bin /usr/local/bin
COPY --chown=lakehouse:lakehouse dags /opt/lakehouse/dags
ENV PYTHONUTF8=1 PYTHONUNBUFFERED=1 TZ=UTC
USER 10001:10001
WORKDIR /var/lib/lakehouse
