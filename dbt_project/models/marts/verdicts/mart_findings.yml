models:
  - name: mart_findings
    description: >-
      One row per thing that needs attention now, across all verdicts. Order by priority. For a work list, leave out
      those whose state is acknowledged.
    config:
      meta:
        grain: [priority]
    columns:
      - name: priority
        data_type: bigint
        constraints: [{type: not_null}]
        description: The order in which to look, from 1.
      - name: severity
        data_type: varchar
        constraints: [{type: not_null}]
        description: critical, warning or notice.
      - name: kind
        data_type: varchar
        constraints: [{type: not_null}]
        description: >-
          backup, capacity, availability, collection, instance_slowdown, plan_regression, query_regression,
          new_query, call_surge, config_impact or unused_index.
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: instance_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The instance's name in DBTower.
      - name: engine
        data_type: varchar
        constraints: [{type: not_null}]
        description: MYSQL, POSTGRESQL, MSSQL, MONGODB or ORACLE.
      - name: subject
        data_type: varchar
        constraints: [{type: not_null}]
        description: What the finding is about, such as an index, a parameter or the start of a query.
      - name: status
        data_type: varchar
        constraints: [{type: not_null}]
        description: The verdict, mostly in the word that source_table uses.
      - name: reason
        data_type: varchar
        constraints: [{type: not_null}]
        description: The verdict and its evidence in one sentence.
      - name: evidence
        data_type: varchar
        constraints: [{type: not_null}]
        description: The figure that matters most, in a few words.
      - name: action
        data_type: varchar
        constraints: [{type: not_null}]
        description: A first step.
      - name: query_id
        data_type: varchar
        description: The query id, for a finding about one query. Joins to dim_query.
      - name: source_table
        data_type: varchar
        constraints: [{type: not_null}]
        description: The mart that holds the full evidence.
      - name: as_of_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The newest published day. Its end is "now".
      - name: since_dt
        data_type: date
        description: The day since which it has been so, as far as the archive shows.
      - name: finding_id
        data_type: varchar
        constraints: [{type: not_null}]
        description: >-
          The finding's id, for `lakehouse findings ID` and `lakehouse ack ID`. It stays the same while the cause
          does.
      - name: first_seen_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The as_of_dt of the run that first listed this episode. since_dt can be earlier.
      - name: state
        data_type: varchar
        constraints: [{type: not_null}]
        description: >-
          The first that applies of acknowledged, worse (it got worse on as_of_dt), new (first seen then) and ongoing.
      - name: worsened_dt
        data_type: date
        description: The as_of_dt at which it last got worse. NULL if it never did.
      - name: ack_reason
        data_type: varchar
        description: Why it was acknowledged. NULL in any other state.
      - name: ack_until_dt
        data_type: date
        description: If it is acknowledged for a time, the as_of_dt at which it comes back.
      - name: team_label
        data_type: varchar
        description: The instance's team in DBTower.
      - name: environment
        data_type: varchar
        description: The instance's environment in DBTower.
      - name: region
        data_type: varchar
        description: The instance's region in DBTower.
      - name: cluster_label
        data_type: varchar
        description: The instance's cluster in DBTower.
