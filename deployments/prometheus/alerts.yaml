# Prometheus rules for Neap. docs/metrics.md describes them.
#
# Every rule keeps the label namespace, so one Prometheus can watch several clusters. Outside
# Kubernetes, give each cluster's targets that label, or none if there is one cluster.
groups:
  - name: neap-cluster
    rules:
      - alert: NeapServiceDown
        expr: up{job=~".*neap.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          description: >-
            Start the process again, or read its log. If it runs, Prometheus's page of targets says why:
            a 401 means that the scrape lacks the token.

      - alert: NeapNoDispatcher
        expr: |
          group by (namespace) (neap_dispatcher_leader or neap_store_up)
          unless on (namespace) neap_dispatcher_leader == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No dispatcher leads, so no job can be submitted, stopped or given slots.
          description: >-
            Start a dispatcher. If one runs, its /readyz says whether it lacks Postgres or NATS.
            Running jobs go on meanwhile.

      - alert: NeapStoreDown
        expr: max by (namespace) (neap_store_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No gateway can read Postgres, without which no checkpoint completes.
          description: A gateway's /readyz gives the cause. Restore the database or the way to it; Neap then recovers by itself.

      - alert: NeapTooFewTaskManagers
        expr: max by (namespace) (neap_advised_taskmanagers) > max by (namespace) (neap_taskmanagers)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The cluster has had too few taskmanagers for half an hour, and needs {{ $value }}."
          description: Add taskmanagers, or raise the autoscaler's maximum. GET /advice says which job needs them.

      - alert: NeapStateNearBudget
        expr: neap_taskmanager_state_bytes / (neap_taskmanager_state_budget_bytes > 0) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Taskmanager {{ $labels.instance }} holds {{ $value | humanizePercentage }} of the state that it may."
          description: Add taskmanagers to spread the state, or give them more memory, before a job fails for lack of room.

      - alert: NeapAPIErrors
        expr: |
          sum by (namespace) (rate(neap_http_requests_total{code=~"5..", route!~"GET /(healthz|readyz|metrics)"}[5m]))
          / sum by (namespace) (rate(neap_http_requests_total{route!~"GET /(healthz|readyz|metrics)"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The API fails {{ $value | humanizePercentage }} of its requests."
          description: A 503 names what is away, in its body and at /readyz. For a 500, read the gateway's log.

  - name: neap-jobs
    rules:
      # One series for each job, by which the alerts below get its name.
      - record: job_id:neap_job_name:info
        expr: topk by (namespace, job_id) (1, group by (namespace, job_id, name) (neap_job_open or neap_job_info))

      - alert: NeapJobFailed
        expr: time() - max by (namespace, job_id, name) (neap_job_failed_timestamp_seconds) < 3600
        labels: {severity: critical}
        annotations:
          summary: "Job {{ $labels.name }} has failed, and will not restart."
          description: >-
            'neap status {{ $labels.job_id }}' gives the cause. Mend that, and submit the job again
            with --from and its checkpoint folder. This alert ends an hour after the failure.

      - alert: NeapJobNotHeld
        expr: group by (namespace, job_id, name) (neap_job_open) unless on (namespace, job_id) neap_job_info
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No jobmaster runs job {{ $labels.name }}, so it takes no checkpoints and cannot recover."
          description: >-
            Start a jobmaster. If one runs, see that Prometheus scrapes it, that its /readyz is ok,
            and that a dispatcher leads.

      - alert: NeapJobWaitingForSlots
        expr: group by (namespace, job_id, name) (neap_job_info{scheduler_state="WaitingForResources"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Job {{ $labels.name }} is not running, for lack of slots."
          description: "'neap status {{ $labels.job_id }}' says what it lacks. Add taskmanagers, or cancel another job."

      - alert: NeapJobRestarting
        expr: |
          (sum by (namespace, job_id) (increase(neap_job_restarts_total[15m])) > 3)
          * on (namespace, job_id) group_left (name) job_id:neap_job_name:info
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Job {{ $labels.name }} keeps failing and restarting."
          description: "'neap status {{ $labels.job_id }}' gives the last failure, and the job's page those before it."

      - alert: NeapCheckpointsFailing
        expr: |
          (
            sum by (namespace, job_id) (increase(neap_job_checkpoints_failed_total[10m])) > 2
            unless sum by (namespace, job_id) (increase(neap_job_checkpoints_completed_total[5m])) > 0
          ) * on (namespace, job_id) group_left (name) job_id:neap_job_name:info
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The checkpoints of job {{ $labels.name }} are failing, so its exactly-once sinks commit nothing."
          description: >-
            'neap status {{ $labels.job_id }}' gives the cause. See that the checkpoint folder has room,
            and that every taskmanager can write to it.

      - alert: NeapCheckpointOverdue
        expr: |
          (
            time() - max by (namespace, job_id) (neap_job_last_checkpoint_timestamp_seconds or neap_job_submitted_timestamp_seconds)
            > 600 + 3 * max by (namespace, job_id) (neap_job_checkpoint_interval_seconds > 0)
          ) * on (namespace, job_id) group_left (name) job_id:neap_job_name:info
          and on (namespace, job_id) neap_job_info{status="RUNNING"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Job {{ $labels.name }} has completed no checkpoint for {{ $value | humanizeDuration }}."
          description: "'neap status {{ $labels.job_id }}' says what holds it up. Look for a blocked sink, or a slow checkpoint folder."

      - alert: NeapConnectorBlocked
        expr: |
          (max by (namespace, job_id, vertex) (neap_connector_blocked) == 1)
          * on (namespace, job_id) group_left (name) job_id:neap_job_name:info
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Vertex {{ $labels.vertex }} of job {{ $labels.name }} cannot use its system."
          description: "'neap status {{ $labels.job_id }}' names the server and the error. Restore that server; the job then goes on by itself."

      - alert: NeapBacklogGrowing
        expr: |
          (
            sum by (namespace, job_id, vertex) (neap_source_backlog_records) > 10000
            > sum by (namespace, job_id, vertex) (neap_source_backlog_records offset 10m)
          ) * on (namespace, job_id) group_left (name) job_id:neap_job_name:info
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Source {{ $labels.vertex }} of job {{ $labels.name }} is {{ $value | humanize }} records behind, and losing ground."
          description: >-
            Add taskmanagers if GET /advice asks for more. If it does not, find the vertex that is busy
            all the time on the dashboard: it has too few splits or keys, or a slow sink.

      - alert: NeapWatermarkStalled
        expr: |
          (
            min by (namespace, job_id) (neap_task_watermark_timestamp_seconds)
            == min by (namespace, job_id) (neap_task_watermark_timestamp_seconds offset 10m)
            and sum by (namespace, job_id) (rate(neap_task_records_in_total[5m])) > 0
          ) * on (namespace, job_id) group_left (name) job_id:neap_job_name:info
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Job {{ $labels.name }} reads records, but its event time stands still, so no window closes."
          description: "'neap status {{ $labels.job_id }}' names the split that holds it. If that one is silent, give its source an idle-timeout."

      - alert: NeapRowsLateOrBad
        expr: |
          (
            sum by (namespace, job_id, vertex, kind) (rate(neap_task_rows_amiss_total{kind=~"late|bad"}[5m]))
            / ignoring (kind) group_left sum by (namespace, job_id, vertex) (rate(neap_task_records_in_total[5m])) > 0.01
          ) * on (namespace, job_id) group_left (name) job_id:neap_job_name:info
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of the rows at vertex {{ $labels.vertex }} of job {{ $labels.name }} are {{ $labels.kind }}."
          description: "For late rows, raise the source's max-delay. To see bad ones, set on-error: route."
