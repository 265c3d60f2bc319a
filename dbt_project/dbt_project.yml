name: dbtower_lakehouse
profile: lakehouse

model-paths: [models, unit_tests]

flags:
  send_anonymous_usage_stats: false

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
