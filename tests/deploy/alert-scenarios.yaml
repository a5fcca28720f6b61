# One sample a minute, in promtool's notation. A fault replaces some of the healthy series.
healthy:
  veche_halted{job="veche"}: 0x120
  veche_consumer_stalled{job="veche", role="critic"}: 0x117 1 0 0 # A moment's stall wakes nobody.
  veche_consumer_lag{job="veche", role="critic"}: 9000-50x120 # Nor does a backlog that shrinks.
  veche_tasks_total{job="veche", status="answered"}: 0+100x120
  veche_tasks_total{job="veche", status="failed"}: 0+1x120
  veche_tasks_total{job="veche", status="abstained"}: 0+20x120
  veche_task_seconds_bucket{job="veche", route="team", le="30"}: 0+99x120
  veche_task_seconds_bucket{job="veche", route="team", le="120"}: 0+100x120
  veche_task_seconds_bucket{job="veche", route="team", le="+Inf"}: 0+100x120
  veche_dead_letters_total{job="veche", role="intake"}: 3x120
  veche_review_queue{job="veche"}: 40x120
  veche_waiting_tasks{job="veche", reason="turn"}: 200x120
  veche_http_requests_total{job="veche", status="200"}: 0+100x120
  veche_http_requests_total{job="veche", status="404"}: 0+50x120
  veche_http_requests_total{job="veche", status="503"}: 0+1x120

faults:
  - fires: VecheDown
    series:
      veche_consumer_lag{job="veche", role="critic"}: 0x100 stale
  - fires: VecheHalted
    series:
      veche_halted{job="veche"}: 0x119 1
  - fires: VecheStalled
    series:
      veche_consumer_stalled{job="veche", role="critic"}: 0x110 1 1 0 0 0 1 1 0 0 0
  - fires: VecheTasksFailing
    series:
      veche_tasks_total{job="veche", status="failed"}: 0+10x120
  - fires: VecheApiFailing
    series:
      veche_http_requests_total{job="veche", status="503"}: 0+20x120
  - fires: VecheBacklogGrowing
    series:
      veche_consumer_lag{job="veche", role="critic"}: 0+50x120
  - fires: VecheTasksWaiting
    series:
      veche_waiting_tasks{job="veche", reason="budget"}: 1x120
  - fires: VecheTasksWaiting
    series:
      veche_waiting_tasks{job="veche", reason="turn"}: 2000x120
  - fires: VecheTasksSlow
    series:
      veche_task_seconds_bucket{job="veche", route="team", le="30"}: 0+50x120
  - fires: VecheDeadLetters
    series:
      veche_dead_letters_total{job="veche", role="intake"}: 3x110 4x9
  - fires: VecheDeadLetters
    series:
      veche_dead_letters_total{job="veche", role="intake"}: _x110 1x10
  - fires: VecheTasksUnanswered
    series:
      veche_tasks_total{job="veche", status="abstained"}: 0+200x120
  - fires: VecheReviewQueueLong
    series:
      veche_review_queue{job="veche"}: 2000x120
