models:
  - name: fct_index_daily
    description: >-
      One row per instance, index and UTC day on which it was among DBTower's 300 least used. Indexes of one
      name in several schemas are summed.
    config:
      meta:
        grain: [instance_id, table_name, index_name, dt]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: table_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The indexed table or collection.
      - name: index_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The index.
      - name: dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day.
      - name: delta_scans
        data_type: bigint
        description: Scans made, by the counter rule. NULL when no interval closed.
      - name: first_scan_count
        data_type: bigint
        description: >-
          The cumulative counter at the day's first reading. Set against an earlier day's last_scan_count, it
          shows movement across a gap or a reset. NULL if unknown.
      - name: last_scan_count
        data_type: bigint
        description: The cumulative counter at the day's last reading. NULL if unknown.
      - name: has_moved
        data_type: boolean
        constraints: [{type: not_null}]
        description: >-
          The index was used, as scans were counted or the counter changed within the day to a value above
          zero.
      - name: samples
        data_type: bigint
        constraints: [{type: not_null}]
        description: Batches that listed the index.
      - name: counted_samples
        data_type: bigint
        constraints: [{type: not_null}]
        description: Those in which its counter was known.
      - name: size_bytes
        data_type: bigint
        description: The index's last known size that day. NULL on MySQL and SQL Server.
      - name: is_unique
        data_type: boolean
        constraints: [{type: not_null}]
        description: The index is unique. On MongoDB this is true only for _id_.
      - name: last_captured_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: The day's last batch that listed the index (UTC).
      - name: is_in_last_batch
        data_type: boolean
        constraints: [{type: not_null}]
        description: The instance's last batch of the day listed it. If not, it was dropped or left the list.
      - name: observed_seconds
        data_type: bigint
        constraints: [{type: not_null}]
        description: Length of the intervals that were counted.
      - name: is_lower_bound
        data_type: boolean
        constraints: [{type: not_null}]
        description: Scans may be missing, because of a restart, a counter that fell, or no interval to count.
      - name: has_failover
        data_type: boolean
        constraints: [{type: not_null}]
        description: An interval of this day ended on another node's counters, so it is unknown and counts nothing.
