# The demo:      docker compose --profile demo up
# Your DBTower:  fill in .env from .env.example, then docker compose up -d
# With workers:  add --profile workers before `up`, and --scale worker=N after it
#
# Order: demo -> check -> deadman -> servers -> init -> Airflow, Metabase -> provision.
# The logic is in lakehouse/appliance/. RUNBOOK.md is the manual.
name: dbtower-lakehouse

x-images:
  postgres: &postgres-image postgres:16.11-bookworm
  minio: &minio-image
    MINIO_IMAGE: ${LAKEHOUSE_MINIO_IMAGE:-pgsty/silo:RELEASE.2026-10-26T00-00-00Z}

# `check` refuses these defaults without the demo profile.
x-passwords:
  - &postgres-password ${LAKEHOUSE_POSTGRES_PASSWORD:-lakehouse-demo-1}
  - &minio-password ${LAKEHOUSE_MINIO_PASSWORD:-lakehouse-demo-1}
  - &airflow-password ${LAKEHOUSE_AIRFLOW_PASSWORD:-lakehouse-demo-1}
  - &metabase-db-password ${LAKEHOUSE_METABASE_DB_PASSWORD:-lakehouse-demo-1}
  - &metabase-admin-password ${LAKEHOUSE_METABASE_ADMIN_PASSWORD:-lakehouse-demo-1}

# Files and folders that .env may name. Where it names none, the example file fills the mount and is not read.
x-files:
  - &targets
    type: bind
    source: ${LAKEHOUSE_TARGETS:-./targets.example.toml}
    target: /etc/lakehouse/targets.toml
    read_only: true
    bind: {create_host_path: false}
  - &models
    <<: *targets
    source: ${LAKEHOUSE_MODELS:-./targets.example.toml}
    target: /etc/lakehouse/models
  - &backup
    <<: *targets
    source: ${LAKEHOUSE_BACKUP_DIR:-./targets.example.toml}
    target: /backup
    read_only: false
  - &aws-config
    <<: *targets
    source: ${AWS_CONFIG_FILE:-./targets.example.toml}
    target: /etc/lakehouse/aws-config
  - &storage-ca
    <<: *targets
    source: ${AWS_CA_BUNDLE:-./targets.example.toml}
    target: /etc/lakehouse/storage-ca.pem
  - &database-ca
    <<: *targets
    source: ${LAKEHOUSE_DATABASE_CA:-./targets.example.toml}
    target: /etc/lakehouse/database-ca.pem

# A name with no value passes on that of .env.
x-settings: &settings
  LAKEHOUSE_SOURCE_URL:
  LAKEHOUSE_WRITEBACK_URL:
  LAKEHOUSE_WEBHOOK_URL:
  LAKEHOUSE_TIME_ZONE:
  LAKEHOUSE_MASK_LITERALS:
  LAKEHOUSE_TARGETS: ${LAKEHOUSE_TARGETS:+/etc/lakehouse/targets.toml}
  LAKEHOUSE_MODELS: ${LAKEHOUSE_MODELS:+/etc/lakehouse/models}
  LAKEHOUSE_BACKUP_URL: ${LAKEHOUSE_BACKUP_URL:-${LAKEHOUSE_BACKUP_DIR:+/backup}}
  LAKEHOUSE_BACKUP_S3_ENDPOINT_URL:
  LAKEHOUSE_BACKUP_S3_REGION:
  LAKEHOUSE_BACKUP_S3_ACCESS_KEY_ID:
  LAKEHOUSE_BACKUP_S3_SECRET_ACCESS_KEY:
  LAKEHOUSE_BACKUP_S3_SESSION_TOKEN:
  LAKEHOUSE_START_DELAY_MINUTES:
  LAKEHOUSE_LOOKBACK_DAYS:
  LAKEHOUSE_SOURCE_RETENTION_DAYS:
  LAKEHOUSE_SOURCE_CONNECTIONS:
  LAKEHOUSE_STATEMENT_TIMEOUT_SECONDS:
  LAKEHOUSE_MAX_SILENT_FRACTION:
  LAKEHOUSE_MEMORY_MB:
  LAKEHOUSE_PIECE_ROWS:
  LAKEHOUSE_SNAPSHOT_DAYS:
  LAKEHOUSE_DEADMAN_HOURS:
  LAKEHOUSE_CATALOG_URL:
  LAKEHOUSE_STORAGE_URL:
  AWS_ENDPOINT_URL:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_REGION:
  # Only beside its file: a shell often names a profile for other work.
  AWS_PROFILE: ${AWS_CONFIG_FILE:+${AWS_PROFILE:-}}
  AWS_CONFIG_FILE: ${AWS_CONFIG_FILE:+/etc/lakehouse/aws-config}
  AWS_EC2_METADATA_DISABLED:
  AWS_CA_BUNDLE: ${AWS_CA_BUNDLE:+/etc/lakehouse/storage-ca.pem}
  LAKEHOUSE_MINIO_PASSWORD: *minio-password
  LAKEHOUSE_METABASE_CATALOG_USER:

x-setup-settings: &setup-settings
  <<: *settings
  LAKEHOUSE_POSTGRES_PASSWORD: *postgres-password
  LAKEHOUSE_AIRFLOW_PASSWORD: *airflow-password
  LAKEHOUSE_METABASE_DB_PASSWORD: *metabase-db-password
  LAKEHOUSE_METABASE_ADMIN_PASSWORD: *metabase-admin-password
  LAKEHOUSE_METABASE_ADMIN_EMAIL: ${LAKEHOUSE_METABASE_ADMIN_EMAIL:-admin@example.com}
  LAKEHOUSE_METABASE_CATALOG_PASSWORD:
  LAKEHOUSE_METABASE_CATALOG_HOST:
  LAKEHOUSE_METABASE_CATALOG_PORT:
  LAKEHOUSE_METABASE_CATALOG_ADMIN_URL:
  LAKEHOUSE_METABASE_S3_ACCESS_KEY:
  LAKEHOUSE_METABASE_S3_SECRET_KEY:
  LAKEHOUSE_METABASE_S3_ENDPOINT_URL:
  LAKEHOUSE_METABASE_S3_ADMIN_ACCESS_KEY:
  LAKEHOUSE_METABASE_S3_ADMIN_SECRET_KEY:

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-pipeline: &pipeline
  <<: *service
  build:
    context: .
    dockerfile: docker/airflow/Dockerfile
    args: *minio-image
  init: true
  environment: *settings
  extra_hosts: ["host.docker.internal:host-gateway"]
  volumes:
    - state:/var/lib/lakehouse
    - *targets
    - *models
    - *backup
    - *aws-config
    - *storage-ca
    - *database-ca

x-once: &once
  <<: *pipeline
  restart: "no"
  environment: *setup-settings

x-health: &health
  interval: 30s
  timeout: 20s
  retries: 5
  start_period: 5m

x-postgres: &postgres
  <<: *service
  image: *postgres-image
  user: postgres
  shm_size: 256mb
  depends_on: &before-servers
    check: {condition: service_completed_successfully}
    # A service that fails makes Compose cancel every start that is still to come, so the deadman goes first.
    deadman: {condition: service_started}
  healthcheck:
    <<: *health
    interval: 5s
    # Over TCP, which the server that runs during the first set-up does not offer.
    test: [CMD, pg_isready, --quiet, --host=127.0.0.1]

services:
  demo:
    <<: *once
    profiles: [demo]
    command: [appliance, demo]

  demo-source:
    <<: *postgres
    profiles: [demo]
    environment:
      POSTGRES_DB: dbtower
      POSTGRES_PASSWORD: lakehouse-demo-1
    ports: ["127.0.0.1:${LAKEHOUSE_DEMO_SOURCE_PORT:-15432}:5432"]
    volumes: ["demo-source:/var/lib/postgresql/data"]

  workers:
    <<: *once
    profiles: [workers]
    command: [appliance, workers]

  check:
    <<: *once
    command: [appliance, check]
    depends_on:
      demo: {condition: service_completed_successfully, required: false}
      workers: {condition: service_completed_successfully, required: false}

  # Three databases, each with a role of its own: airflow, catalog (DuckLake's) and metabase.
  postgres:
    <<: *postgres
    environment:
      POSTGRES_PASSWORD: *postgres-password
    volumes: ["postgres:/var/lib/postgresql/data"]

  minio:
    <<: *service
    build:
      context: docker/minio
      args: *minio-image
    environment:
      MINIO_ROOT_USER: lakehouse
      MINIO_ROOT_PASSWORD: *minio-password
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    ports: ["127.0.0.1:${LAKEHOUSE_MINIO_PORT:-19000}:9000"]
    volumes: ["storage:/storage"]
    depends_on: *before-servers
    healthcheck:
      <<: *health
      interval: 5s
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9000/minio/health/cluster"]

  init:
    <<: *once
    command: [appliance, init]
    depends_on:
      postgres: {condition: service_healthy}
      minio: {condition: service_healthy}
      demo-source: {condition: service_healthy, required: false}

  airflow:
    <<: *pipeline
    command: [airflow, api-server, --host, 0.0.0.0, --port, "8080"]
    ports: ["127.0.0.1:${LAKEHOUSE_AIRFLOW_PORT:-8080}:8080"]
    depends_on:
      init: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      test: [CMD, appliance, healthy, metadatabase]

  # Without workers, the tasks run here. Their logs are on the shared volume, so no log server is needed.
  scheduler:
    <<: *pipeline
    command: [appliance, follow, airflow, scheduler, --skip-serve-logs]
    depends_on:
      broker: {condition: service_healthy, required: false}
      airflow: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, appliance, healthy, scheduler]

  dag-processor:
    <<: *pipeline
    command: [appliance, follow, airflow, dag-processor]
    depends_on:
      init: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      test: [CMD, appliance, healthy, dag_processor]

  # Redis, with a password from the state volume. Only the other containers reach it.
  broker:
    <<: *pipeline
    profiles: [workers]
    command: [appliance, broker, 0.0.0.0]
    environment: {}
    depends_on: *before-servers
    healthcheck:
      <<: *health
      test: [CMD, appliance, healthy, broker]

  # Each has a home of its own, which goes with its container: a volume would be left behind, erased texts and all.
  # From the state volume it takes the keys, and there its tasks' logs outlive it.
  worker:
    <<: *pipeline
    profiles: [workers]
    command: [appliance, worker]
    environment:
      <<: *settings
      LAKEHOUSE_HOME: /var/lib/worker
    depends_on:
      airflow: {condition: service_healthy}
      broker: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, appliance, healthy, worker]

  deadman:
    <<: *pipeline
    command: [appliance, deadman]
    depends_on:
      check: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      interval: 2m
      test: [CMD, appliance, healthy, heartbeat]

  metabase:
    <<: *service
    build: docker/metabase
    environment:
      MB_DB_TYPE: postgres
      MB_DB_HOST: postgres
      MB_DB_PORT: "5432"
      MB_DB_DBNAME: metabase
      MB_DB_USER: metabase
      MB_DB_PASS: *metabase-db-password
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes: [*storage-ca, *database-ca]
    ports: ["127.0.0.1:${LAKEHOUSE_METABASE_PORT:-13001}:3000"]
    depends_on:
      init: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:3000/api/health"]

  # Creates Metabase's administrator as soon as it answers. Then it waits for the first publish, sets up the
  # dashboards, and ends.
  provision:
    <<: *once
    restart: on-failure:5
    command: [appliance, provision]
    depends_on:
      metabase: {condition: service_started}

# With a DBTower named, the volumes are others than the demo's, so that made-up rows never meet real ones.
volumes:
  storage:
    name: ${COMPOSE_PROJECT_NAME}_storage${LAKEHOUSE_SOURCE_URL:+-live}
  postgres:
    name: ${COMPOSE_PROJECT_NAME}_postgres${LAKEHOUSE_SOURCE_URL:+-live}
  state:
    name: ${COMPOSE_PROJECT_NAME}_state${LAKEHOUSE_SOURCE_URL:+-live}
  demo-source:
