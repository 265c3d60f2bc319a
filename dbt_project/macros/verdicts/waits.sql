{#- A wait in which a process sleeps until it has work, or sleeps on purpose. It delays no query, and grows with
    the clock. Names are matched whatever their case, since PostgreSQL 17 changed that of several.
    MongoDB's only idle figure, its free tickets, never reaches the facts. -#}
{% macro is_idle_wait(engine, event, category) -%}
    {%- set idle_classes = {'POSTGRESQL': 'Activity', 'ORACLE': 'Idle', 'MYSQL': 'idle', 'MSSQL': 'Idle'} -%}
    {%- set idle_events = {
        'POSTGRESQL': [
            'ClientRead', 'WalSenderWaitForWal', 'WalSenderWaitWal', 'LibpqWalReceiverReceive', 'WalReceiverWaitStart',
            'PgSleep', 'VacuumDelay', 'CheckpointWriteDelay', 'BaseBackupThrottle',
            'RecoveryApplyDelay', 'RecoveryRetrieveRetryInterval', 'RecoveryPause',
        ],
        'MYSQL': [
            'idle', 'wait/io/socket/.*(server_tcpip|server_unix|mysqlx/tcpip|mysqlx/unix)_socket',
            'wait/synch/cond/mysqlx/scheduler_dynamic_worker_pending',
            'wait/synch/cond/sql/COND_(queue_state|thread_cache|manager|compress_gtid_table)',
            'wait/synch/cond/sql/MYSQL_(BIN|RELAY)_LOG::update_cond',
            'wait/synch/cond/sql/(Item_func_sleep::cond|Worker_info::jobs_cond|.*::sleep_cond)',
        ],
        'MSSQL': [
            'SLEEP_.*', '.*_SLEEP', 'WAITFOR.*', 'WAIT_FOR_RESULTS', 'XE_.*', 'PREEMPTIVE_XE_.*',
            'SQLTRACE_(BUFFER_FLUSH|WAIT_ENTRIES)', 'QDS_(ASYNC|SHUTDOWN)_QUEUE', 'CLR_(AUTO|MANUAL)_EVENT',
            'BROKER_(EVENTHANDLER|RECEIVE_WAITFOR|TASK_STOP|TO_FLUSH|TRANSMITTER)',
            '(CHECKPOINT|LOGMGR|ONDEMAND_TASK|RESOURCE)_QUEUE', 'DISPATCHER_QUEUE_SEMAPHORE', 'SOS_WORK_DISPATCHER',
            'CHKPT', 'DIRTY_PAGE_POLL', 'REQUEST_FOR_DEADLOCK_SEARCH', 'SERVER_IDLE_CHECK', 'KSOURCE_WAKEUP',
            'FSAGENT', 'FT_IFTS_SCHEDULER_IDLE_WAIT', 'FT_IFTSHC_MUTEX', 'SNI_HTTP_ACCEPT', 'VDI_CLIENT_OTHER',
            'DBMIRROR_(DBM_EVENT|EVENTS_QUEUE|WORKER_QUEUE)', 'DBMIRRORING_CMD', 'REDO_THREAD_PENDING_WORK',
            'HADR_(CLUSAPI_CALL|FILESTREAM_IOMGR_IOCOMPLETION|LOGCAPTURE_WAIT|NOTIFICATION_DEQUEUE)',
            'HADR_(TIMER_TASK|WORK_QUEUE)', 'PARALLEL_REDO_WORKER_WAIT_WORK', 'PVS_PREALLOCATE',
            'PREEMPTIVE_(HADR_LEASE_MECHANISM|SP_SERVER_DIAGNOSTICS)', 'STARTUP_DEPENDENCY_MANAGER',
            'PWAIT_(ALL_COMPONENTS_INITIALIZED|DIRECTLOGCONSUMER_GETNEXT|EXTENSIBILITY_CLEANUP_TASK)',
            'WAIT_XTP_(HOST_WAIT|OFFLINE_CKPT_NEW_LOG|CKPT_CLOSE)', 'UCS_SESSION_REGISTRATION', 'AZURE_IMDS_VERSIONS',
        ],
        'ORACLE': ['SQL\\*Net message from client', 'rdbms ipc message', '[ps]mon timer'],
    } -%}
    case {{ engine }}
        {%- for name, events in idle_events.items() %}
        when '{{ name }}'
            then
                coalesce({{ category }} = '{{ idle_classes[name] }}', false)
                or regexp_full_match({{ event }}, '{{ events | join("|") }}', 'i')
        {%- endfor %}
        else false
    end
{%- endmacro %}


{#- DBTower stores these few names in Korean. Any other is the engine's own, and stays. -#}
{% macro wait_label(name) -%}
    case {{ name }}
        when 'CPU (대기 아님)' then 'CPU (not waiting)'
        when 'QUEUE(현재 대기 수)' then 'Queue (waiting now)'
        when 'TICKET(사용 중)' then 'Tickets (in use)'
        else {{ name }}
    end
{%- endmacro %}
