# A Prometheus rule file. The chart puts its own job and namespace in each selector.
groups:
  - name: veche
    rules:
      - alert: VecheDown
        # Not `up`, which the API's pods would satisfy.
        expr: absent(veche_consumer_lag{job="veche"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No worker is running, so tasks wait.
          runbook_url: docs/guides/runbook.md#vechedown

      - alert: VecheHalted
        expr: max by (namespace, job) (veche_halted{job="veche"}) > 0
        labels: { severity: critical }
        annotations:
          summary: A worker has stopped taking messages after a flood of dead letters.
          runbook_url: docs/guides/runbook.md#vechehalted

      - alert: VecheStalled
        # The liveness probe restarts a stalled worker, which must not resolve the alert until it stalls again.
        expr: max by (namespace, job, role) (max_over_time(veche_consumer_stalled{job="veche"}[5m])) > 0
        for: 6m
        labels: { severity: critical }
        annotations:
          summary: The {{ $labels.role }} role has work and makes no progress.
          runbook_url: docs/guides/runbook.md#vechestalled

      - alert: VecheTasksFailing
        expr: |
          sum by (namespace, job) (rate(veche_tasks_total{job="veche", status="failed"}[10m]))
            / sum by (namespace, job) (rate(veche_tasks_total{job="veche"}[10m])) > 0.05
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of tasks fail."
          runbook_url: docs/guides/runbook.md#vechetasksfailing

      - alert: VecheApiFailing
        expr: |
          sum by (namespace, job) (rate(veche_http_requests_total{job="veche", status=~"5.."}[10m]))
            / sum by (namespace, job) (rate(veche_http_requests_total{job="veche"}[10m])) > 0.05
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of API requests fail."
          runbook_url: docs/guides/runbook.md#vecheapifailing

      - alert: VecheBacklogGrowing
        expr: |
          sum by (namespace, job, role) (veche_consumer_lag{job="veche"}) > 1000
            and sum by (namespace, job, role) (deriv(veche_consumer_lag{job="veche"}[10m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.role }} role falls further behind.
          runbook_url: docs/guides/runbook.md#vechebackloggrowing

      - alert: VecheTasksWaiting
        expr: |
          max by (namespace, job, reason) (veche_waiting_tasks{job="veche", reason="budget"}) > 0
            or max by (namespace, job, reason) (veche_waiting_tasks{job="veche"}) > 1000
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Tasks wait to start, for the reason "{{ $labels.reason }}".
          runbook_url: docs/guides/runbook.md#vechetaskswaiting

      - alert: VecheTasksSlow
        expr: |
          histogram_quantile(0.95, sum by (namespace, job, route, le) (rate(veche_task_seconds_bucket{job="veche"}[10m])))
            > 60
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: One task in twenty on the {{ $labels.route }} route takes over a minute.
          runbook_url: docs/guides/runbook.md#vechetasksslow

      - alert: VecheDeadLetters
        # A counter that is first scraped above zero shows no increase, hence the second half.
        expr: |
          sum by (namespace, job, role) (
            increase(veche_dead_letters_total{job="veche"}[15m]) > 0
              or veche_dead_letters_total{job="veche"} > 0 unless veche_dead_letters_total{job="veche"} offset 15m
          )
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.role }} role could not handle some messages.
          runbook_url: docs/guides/runbook.md#vechedeadletters

      - alert: VecheTasksUnanswered
        expr: |
          sum by (namespace, job) (rate(veche_tasks_total{job="veche", status=~"abstained|escalated|invalid"}[30m]))
            / sum by (namespace, job) (rate(veche_tasks_total{job="veche"}[30m])) > 0.5
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of tasks are abstained, escalated or invalid."
          runbook_url: docs/guides/runbook.md#vechetasksunanswered

      - alert: VecheReviewQueueLong
        expr: max by (namespace, job) (veche_review_queue{job="veche"}) > 1000
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} memories wait for review, and no task can use them."
          runbook_url: docs/guides/runbook.md#vechereviewqueuelong
