# The last 24 hours against the seven days before them, for each agent with 50 runs in both.
# Cost buckets are a factor 1.41 apart, so a rise of 1.5 is more than one bucket's rounding.
groups:
  - name: balie-drift
    interval: 2m
    rules:
      - record: agent_le:balie_run_cost_usd:increase1d
        expr: sum by (account, agent, le) (increase(balie_run_cost_usd_bucket[1d]))
      - record: agent_le:balie_run_cost_usd:increase_week_before
        expr: sum by (account, agent, le) (increase(balie_run_cost_usd_bucket[7d] offset 1d))
      - record: agent:balie_runs:enough_to_compare
        expr: |
          sum by (account, agent) (increase(balie_run_turns_count[1d])) >= 50
          and sum by (account, agent) (increase(balie_run_turns_count[7d] offset 1d)) >= 50

      - record: agent:balie_run_drift:ratio
        labels: {figure: p80 cost}
        expr: |
          histogram_quantile(0.8, agent_le:balie_run_cost_usd:increase1d)
            / (histogram_quantile(0.8, agent_le:balie_run_cost_usd:increase_week_before) > 0)
          and agent:balie_runs:enough_to_compare
      - record: agent:balie_run_drift:ratio
        labels: {figure: p95 cost}
        expr: |
          histogram_quantile(0.95, agent_le:balie_run_cost_usd:increase1d)
            / (histogram_quantile(0.95, agent_le:balie_run_cost_usd:increase_week_before) > 0)
          and agent:balie_runs:enough_to_compare
      - record: agent:balie_run_drift:ratio
        labels: {figure: p95 turns}
        expr: |
          histogram_quantile(0.95, sum by (account, agent, le) (increase(balie_run_turns_bucket[1d])))
            / histogram_quantile(0.95, sum by (account, agent, le) (increase(balie_run_turns_bucket[7d] offset 1d)))
          and agent:balie_runs:enough_to_compare

      - alert: BalieRunDrift
        expr: agent:balie_run_drift:ratio > 1.5
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.figure }} of {{ $labels.account }}/{{ $labels.agent }} is {{ $value | printf \"%.1f\" }} times last week's."
