name: dbtower_lakehouse
profile: lakehouse

model-paths: [models, unit_tests]

flags:
  send_anonymous_usage_stats: false

vars:
  # No model that reads the archive's days looks across instances, so workers may share out one day.
  facts_are_per_instance: true

# No model sets a schema, so all of them are built in `main`.
models:
  dbtower_lakehouse:
    +materialized: table
    +on_schema_change: fail
    staging:
      +materialized: ephemeral
    marts:
      +access: public
      +contract:
        enforced: true
