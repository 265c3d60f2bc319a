name: compose

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  demo:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the images
        run: docker compose --profile demo build
      - name: Without the profile, the demo's passwords are refused
        env:
          LAKEHOUSE_SOURCE_URL: postgresql://reader:unused@dbtower.invalid/dbtower
        run: |
          if docker compose up --detach; then exit 1; fi
          docker compose logs check | grep "The demo's password is public"
          docker compose down --volumes
      - name: Bring up the demo
        run: docker compose --profile demo up --detach
      - name: Check the DAG run and every Metabase card
        run: docker compose run --rm --no-deps -T provision appliance smoke
      - name: Check the lake and the deadman
        run: |
          docker compose exec -T scheduler lakehouse verify
          docker compose exec -T deadman lakehouse deadman
      - name: Run it again on two workers
        run: |
          docker compose --profile demo --profile workers down --volumes
          docker compose --profile demo --profile workers up --detach --scale worker=2
          docker compose run --rm --no-deps -T provision appliance smoke
          docker compose --profile workers logs worker | grep --count 'execute_workload.*succeeded'
      - name: Show the logs
        if: failure()
        run: docker compose --profile demo --profile workers logs --timestamps --tail 300
