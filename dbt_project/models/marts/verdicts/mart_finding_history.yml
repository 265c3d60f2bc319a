models:
  - name: mart_finding_history
    description: >-
      One row per episode of a finding, open or ended, since the first run. A finding that is back within 7 days
      continues its episode. An ended one keeps the severity and the words that it last had.
    config:
      meta:
        grain: [finding_id, first_seen_dt]
    columns:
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
      - name: last_seen_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The last as_of_dt at which it was listed.
      - name: resolved_dt
        data_type: date
        description: The as_of_dt at which it was found to have ended. NULL while it is open.
      - name: state
        data_type: varchar
        constraints: [{type: not_null}]
        description: resolved, or its state in mart_findings.
      - name: end_reason
        data_type: varchar
        description: >-
          Why it ended. One of recovered, gone (the instance, query, index or change is), target_changed and
          unobserved (it can no longer be observed). NULL while it is open.
      - name: end_detail
        data_type: varchar
        description: The same in a sentence, which says more.
      - name: is_fixed
        data_type: boolean
        constraints: [{type: not_null}]
        description: It ended because it recovered.
      - name: worsened_dt
        data_type: date
        description: The as_of_dt at which it last got worse. NULL if it never did.
      - name: returned_dt
        data_type: date
        description: The as_of_dt at which it last came back after a short absence.
      - name: priority
        data_type: bigint
        description: Its priority in mart_findings. NULL once it has ended.
      - name: severity
        data_type: varchar
        constraints: [{type: not_null}]
        description: critical, warning or notice.
      - name: kind
        data_type: varchar
        constraints: [{type: not_null}]
        description: As in mart_findings.
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's latest id of the instance. Joins to dim_instance.
      - name: instance_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The instance's name in DBTower.
      - name: engine
        data_type: varchar
        constraints: [{type: not_null}]
        description: MYSQL, POSTGRESQL, MSSQL, MONGODB or ORACLE.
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
      - name: since_dt
        data_type: date
        description: The day since which it has been so, as far as the archive shows.
      - name: as_of_dt
        data_type: date
        description: The newest published day. Its end is "now".
      - name: ack_reason
        data_type: varchar
        description: The reason of its latest acknowledgement, even one that has run out. NULL if it was undone.
      - name: acked_by
        data_type: varchar
        description: The login that gave it.
      - name: acked_at
        data_type: timestamp
        description: When (UTC).
      - name: ack_until_dt
        data_type: date
        description: The as_of_dt at which it runs out. NULL if it has no end.
      - name: ack_score
        data_type: double
        description: The score that was acknowledged.
      - name: lapsed_ack_at
        data_type: timestamp
        description: Equal to acked_at if that acknowledgement ended because the finding got worse.
      - name: topic
        data_type: varchar
        constraints: [{type: not_null}]
        description: What it is about, without where. It finds the episode again if its cause is renamed.
      - name: cause
        data_type: varchar
        constraints: [{type: not_null}]
        description: The topic and its instance or cluster. A new finding's id is a hash of this.
      - name: measure
        data_type: double
        description: The figure by which this kind gets worse or recovers, such as a latency. NULL if it has none.
      - name: score
        data_type: double
        constraints: [{type: not_null}]
        description: Severity, status and measure as one number. It is worse when this has risen by 1.
      - name: peak_score
        data_type: double
        constraints: [{type: not_null}]
        description: The score when it was first seen or last got worse, or after it had been better for a week.
      - name: peak_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The last as_of_dt at which the score was near peak_score.
      - name: targets_hash
        data_type: varchar
        constraints: [{type: not_null}]
        description: A hash of the targets by which it was last judged.
      - name: evidence_days
        data_type: bigint
        constraints: [{type: not_null}]
        description: How many of the 90 days up to last_seen_dt were published for the instance at that time.
