unit_tests:
  - name: impossible_query_rows_are_rejected
    model: stg_query_snapshot
    given:
      - input: source('archive', 'query_snapshot')
        format: csv
        rows: |
          query_id,calls,total_time_ms,rows_examined,revision
          good,1,1.2346,0,0
          largest,9223372036854775807,0,9223372036854775807,0
          nan,1,NaN,0,0
          infinite,1,Infinity,0,0
          huge,1,1e308,0,0
          negative_time,1,-1,0,0
          negative_calls,-1,0,0,0
          negative_rows,1,0,-1,0
          no_calls,,0,0,0
          second_row_of_an_id,-1,0,0,1
    expect:
      format: csv
      rows: |
        query_id,time_us,row_status
        good,1235,used
        largest,0,used
        nan,,rejected
        infinite,,rejected
        huge,,rejected
        negative_time,,rejected
        negative_calls,0,rejected
        negative_rows,0,rejected
        no_calls,0,rejected
        second_row_of_an_id,0,duplicate

  - name: notices_and_free_tickets_are_no_waits
    model: stg_wait_event_snapshot
    given:
      - input: source('archive', 'wait_event_snapshot')
        format: csv
        rows: |
          event_name,category,wait_count,total_ms,revision
          notice,INFO,0,0,0
          read.available,TICKET(잔여),128,0,0
          read.out,TICKET(사용 중),2,0,0
          unclassed,,1,NaN,0
    expect:
      format: csv
      rows: |
        event_name,category,is_wait,row_status
        notice,INFO,false,used
        read.available,TICKET(잔여),false,used
        read.out,TICKET(사용 중),true,used
        unclassed,unknown,true,rejected

  - name: latest_version_of_a_backup_run_is_the_used_one
    model: stg_backup_run
    given:
      - input: source('archive', 'backup_run')
        format: csv
        rows: |
          id,instance_id,started_at,status,verify_status,revision
          1,1,2026-01-01 02:00:00,SUCCESS,,0
          1,1,2026-01-01 02:00:00,SUCCESS,FAILED,1
          1,1,2026-01-01 22:00:00,SUCCESS,VERIFIED,2
    expect:
      format: csv
      rows: |
        verify_status,row_status
        ,duplicate
        FAILED,used
        VERIFIED,used

  - name: unanalysed_table_keeps_its_bytes
    model: stg_size_snapshot
    given:
      - input: source('archive', 'size_snapshot')
        format: csv
        rows: |
          object_name,row_estimate,data_bytes,index_bytes,revision
          unanalysed,-1,10,0,0
          negative,5,-10,0,0
    expect:
      format: csv
      rows: |
        object_name,row_estimate,row_status
        unanalysed,,used
        negative,5,rejected

  - name: only_the_latest_version_of_a_living_policy_is_current
    model: stg_backup_policy_entity
    given:
      - input: source('archive', 'backup_policy_entity')
        format: csv
        rows: |
          id,interval_minutes,revision,is_deleted
          1,60,0,false
          1,30,1,false
          2,15,0,false
          2,15,1,true
    expect:
      format: csv
      rows: |
        policy_id,interval_minutes,is_current
        1,60,false
        1,30,true
        2,15,false
        2,15,false
