rule_files: [../../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - name: tool errors are summed over workers; refusals, 4% and a lone error do not count
    interval: 1m
    input_series:
      - {series: 'balie_tool_calls_total{tool="lookup_order", result="ok", instance="a"}', values: 0+9x40}
      - {series: 'balie_tool_calls_total{tool="lookup_order", result="error", instance="b"}', values: 0+1x40}
      - {series: 'balie_tool_calls_total{tool="lookup_order", result="repeated", instance="b"}', values: 0+50x40}
      - {series: 'balie_tool_calls_total{tool="issue_refund", result="refused"}', values: 0+5x40}
      - {series: 'balie_tool_calls_total{tool="list_orders", result="ok"}', values: 0+24x40}
      - {series: 'balie_tool_calls_total{tool="list_orders", result="error"}', values: 0+1x40}
      - {series: 'balie_tool_calls_total{tool="seldom", result="error"}', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: BalieToolErrors, eval_time: 4m}
      - alertname: BalieToolErrors
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, tool: lookup_order}
            exp_annotations: {summary: 10% of the calls to lookup_order fail.}

  - name: model and server errors
    interval: 1m
    input_series:
      - {series: 'balie_model_calls_total{purpose="judge", result="ok"}', values: 0+2x20}
      - {series: 'balie_model_calls_total{purpose="judge", result="error"}', values: 0+2x20}
      - {series: 'balie_http_request_seconds_count{service="rag", status="200"}', values: 0+9x20}
      - {series: 'balie_http_request_seconds_count{service="rag", status="503"}', values: 0+1x20}
      - {series: 'balie_http_request_seconds_count{service="agent", status="401"}', values: 0+9x20}
    alert_rule_test:
      - alertname: BalieModelErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, purpose: judge}
            exp_annotations: {summary: 50% of the model calls (judge) fail.}
      - alertname: BalieServerErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, service: rag}
            exp_annotations: {summary: 10% of the requests to the rag API get a 5xx.}

  - name: spend that two workers report is not counted twice, and a cap of 0 is no alarm
    interval: 1m
    input_series:
      - {series: 'balie_daily_spend_usd{account="default", agent="support", instance="a"}', values: 25x10 45x10}
      - {series: 'balie_daily_spend_usd{account="default", agent="support", instance="b"}', values: 25x10 45x10}
      - {series: 'balie_daily_spend_cap_usd{account="default", agent="support", instance="a"}', values: 50x21}
      - {series: 'balie_daily_spend_cap_usd{account="default", agent="support", instance="b"}', values: 50x21}
      - {series: 'balie_daily_spend_usd{account="default", agent="free"}', values: 1x21}
      - {series: 'balie_daily_spend_cap_usd{account="default", agent="free"}', values: 0x21}
      - {series: 'balie_daily_spend_cap_reached{account="default", agent="support"}', values: 0x18 1x2}
    alert_rule_test:
      - {alertname: BalieDailySpendHigh, eval_time: 9m}
      - {alertname: BalieDailySpendCapReached, eval_time: 15m}
      - alertname: BalieDailySpendHigh
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, account: default, agent: support}
            exp_annotations: {summary: default/support has used 90% of today's cap.}
      - alertname: BalieDailySpendCapReached
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, account: default, agent: support}
            exp_annotations: {summary: "default/support has reached today's cap, and is quoting instead."}

  - name: stuck work, while an API process reports zeros; a short hiccup is no alarm
    interval: 1m
    input_series:
      - {series: 'balie_queue_age_seconds{instance="api"}', values: 0x30}
      - {series: 'balie_queue_age_seconds{instance="worker"}', values: 0+60x30}
      - {series: balie_leases_expired, values: 0 1 1 0x7 1x20}
      - {series: balie_inbox_age_seconds, values: 0+60x30}
      - {series: balie_inbox_failed, values: 2x30}
      - {series: 'balie_outbox_age_seconds{destination="whatsapp"}', values: 0+60x30}
      - {series: 'balie_outbox_age_seconds{destination="webhook"}', values: 30x30}
      - {series: 'balie_effects_unknown{account="default"}', values: 2x30}
    alert_rule_test:
      - {alertname: BalieRunsStuck, eval_time: 3m}
      - {alertname: BalieLeasesExpired, eval_time: 2m}
      - {alertname: BalieEffectsUnknown, eval_time: 10m}
      - alertname: BalieRunsStuck
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: A run has waited 10m 0s for a worker.}
      - alertname: BalieLeasesExpired
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Runs have lost their worker, and no other takes them over."}
      - alertname: BalieInboxStuck
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: A WhatsApp webhook has been waiting for 10m 0s.}
      - alertname: BalieInboxFailed
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 2 WhatsApp webhook items could not be handled.}
      - alertname: BalieOutboxStuck
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, destination: whatsapp}
            exp_annotations: {summary: A whatsapp delivery has been waiting for 20m 0s.}
      - alertname: BalieEffectsUnknown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, account: default}
            exp_annotations: {summary: 2 effects of default must be settled under Approvals.}

  - name: a long upload is stuck only once it stops making progress
    interval: 1m
    input_series:
      - {series: balie_ingest_backlog, values: 1x140}
      - {series: balie_chunks_embedded_total, values: 0+10x70 700x70}
    alert_rule_test:
      - {alertname: BalieIngestionStuck, eval_time: 70m}
      - alertname: BalieIngestionStuck
        eval_time: 135m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Uploads are waiting, and nothing has been ingested for half an hour."}

  - name: one replica down is no outage; a service that is gone is
    interval: 1m
    input_series:
      - {series: 'up{job="balie-agent", instance="a"}', values: 1x20}
      - {series: 'up{job="balie-agent", instance="b"}', values: 0x20}
      - {series: 'up{job="balie-worker"}', values: 1x10 stale}
      - {series: 'up{job="balie-rag"}', values: 1x10 0x10}
      - {series: balie_measured_timestamp_seconds, values: 0+60x10 600x10}
    alert_rule_test:
      - {alertname: BalieServiceDown, eval_time: 10m}
      - {alertname: BalieGaugesStale, eval_time: 10m}
      - alertname: BalieServiceDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: balie-worker}
            exp_annotations: {summary: No process of balie-worker answers.}
          - exp_labels: {severity: critical, job: balie-rag}
            exp_annotations: {summary: No process of balie-rag answers.}
      - alertname: BalieGaugesStale
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No worker can read the database, so stuck work would go unseen."}
