# Counters are summed over processes. Gauges come from the database, so every worker reports
# the same figure, and they are combined with max.
groups:
  - name: balie-quality
    rules:
      - alert: BalieToolErrors
        # A refusal, such as another customer's order, is the tool doing its job.
        expr: |
          sum by (tool) (increase(balie_tool_calls_total{result=~"error|unknown_tool|bad_arguments"}[30m]))
            / sum by (tool) (increase(balie_tool_calls_total{result!~"repeated|skipped"}[30m])) > 0.05
          and sum by (tool) (increase(balie_tool_calls_total{result=~"error|unknown_tool|bad_arguments"}[30m])) >= 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls to {{ $labels.tool }} fail."
      - alert: BalieModelErrors
        expr: |
          sum by (purpose) (increase(balie_model_calls_total{result="error"}[15m]))
            / sum by (purpose) (increase(balie_model_calls_total[15m])) > 0.25
          and sum by (purpose) (increase(balie_model_calls_total{result="error"}[15m])) >= 3
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the model calls ({{ $labels.purpose }}) fail."

  - name: balie-spend
    rules:
      - alert: BalieDailySpendHigh
        expr: max by (account, agent) (balie_daily_spend_usd / (balie_daily_spend_cap_usd > 0)) >= 0.8
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.account }}/{{ $labels.agent }} has used {{ $value | humanizePercentage }} of today's cap."
      - alert: BalieDailySpendCapReached
        # Spend stops short of the cap by up to one call, so the ratio above may never reach 1.
        expr: max by (account, agent) (balie_daily_spend_cap_reached) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.account }}/{{ $labels.agent }} has reached today's cap, and is quoting instead."

  - name: balie-stuck-work
    rules:
      - alert: BalieRunsStuck
        # Longer than the 180 s that an earlier run of the same conversation may take.
        expr: max(balie_queue_age_seconds) > 200
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A run has waited {{ $value | humanizeDuration }} for a worker."
      - alert: BalieLeasesExpired
        expr: max(balie_leases_expired) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Runs have lost their worker, and no other takes them over.
      - alert: BalieInboxStuck
        expr: max(balie_inbox_age_seconds) > 120
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A WhatsApp webhook has been waiting for {{ $value | humanizeDuration }}."
      - alert: BalieInboxFailed
        expr: max(balie_inbox_failed) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} WhatsApp webhook items could not be handled."
      - alert: BalieOutboxStuck
        expr: max by (destination) (balie_outbox_age_seconds) > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A {{ $labels.destination }} delivery has been waiting for {{ $value | humanizeDuration }}."
      - alert: BalieEffectsUnknown
        expr: max by (account) (balie_effects_unknown) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} effects of {{ $labels.account }} must be settled under Approvals."
      - alert: BalieIngestionStuck
        expr: |
          max(balie_ingest_backlog) > 0
          unless sum(increase(balie_chunks_embedded_total[30m])) > 0
          unless sum(increase(balie_ingest_jobs_total[30m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Uploads are waiting, and nothing has been ingested for half an hour.

  - name: balie-availability
    rules:
      - alert: BalieServiceDown
        # A stopped container leaves DNS, and so has no `up` at all.
        expr: |
          label_replace(absent(up{job="balie-agent"} == 1), "job", "balie-agent", "", "")
          or label_replace(absent(up{job="balie-worker"} == 1), "job", "balie-worker", "", "")
          or label_replace(absent(up{job="balie-rag"} == 1), "job", "balie-rag", "", "")
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No process of {{ $labels.job }} answers."
      - alert: BalieGaugesStale
        expr: time() - max(balie_measured_timestamp_seconds) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker can read the database, so stuck work would go unseen.
      - alert: BalieServerErrors
        expr: |
          sum by (service) (increase(balie_http_request_seconds_count{status=~"5.."}[10m]))
            / sum by (service) (increase(balie_http_request_seconds_count[10m])) > 0.02
          and sum by (service) (increase(balie_http_request_seconds_count{status=~"5.."}[10m])) >= 5
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to the {{ $labels.service }} API get a 5xx."
