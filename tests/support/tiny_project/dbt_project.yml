# Three models for the fault tests, which run dbt many times and care about rows, not rules.
name: tiny
profile: lakehouse

models:
  tiny:
    +materialized: incremental
    +incremental_strategy: replace_days
    +on_schema_change: fail
    +access: public
    +contract:
      enforced: true
