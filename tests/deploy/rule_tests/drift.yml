rule_files: [../../../deploy/prometheus/drift.yml]
evaluation_interval: 1h
tests:
  # After eight days, runs of `worse` and `quiet` cost four times as much, and take 6 turns for 2.
  - name: drift is reported for an agent that changed and has enough runs to tell
    interval: 1h
    input_series:
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="worse", le="0.01"}', values: 0x216}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="worse", le="0.02"}', values: 0+10x192 1920x23}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="worse", le="0.04"}', values: 0+10x192 1920x23}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="worse", le="0.08"}', values: 0+10x216}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="worse", le="+Inf"}', values: 0+10x216}
      - {series: 'balie_run_turns_bucket{account="a", agent="worse", le="1"}', values: 0x216}
      - {series: 'balie_run_turns_bucket{account="a", agent="worse", le="2"}', values: 0+10x192 1920x23}
      - {series: 'balie_run_turns_bucket{account="a", agent="worse", le="5"}', values: 0+10x192 1920x23}
      - {series: 'balie_run_turns_bucket{account="a", agent="worse", le="6"}', values: 0+10x216}
      - {series: 'balie_run_turns_bucket{account="a", agent="worse", le="+Inf"}', values: 0+10x216}
      - {series: 'balie_run_turns_count{account="a", agent="worse"}', values: 0+10x216}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="quiet", le="0.01"}', values: 0x216}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="quiet", le="0.02"}', values: 0+1x192 192x23}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="quiet", le="0.04"}', values: 0+1x192 192x23}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="quiet", le="0.08"}', values: 0+1x216}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="quiet", le="+Inf"}', values: 0+1x216}
      - {series: 'balie_run_turns_bucket{account="a", agent="quiet", le="1"}', values: 0x216}
      - {series: 'balie_run_turns_bucket{account="a", agent="quiet", le="2"}', values: 0+1x192 192x23}
      - {series: 'balie_run_turns_bucket{account="a", agent="quiet", le="5"}', values: 0+1x192 192x23}
      - {series: 'balie_run_turns_bucket{account="a", agent="quiet", le="6"}', values: 0+1x216}
      - {series: 'balie_run_turns_bucket{account="a", agent="quiet", le="+Inf"}', values: 0+1x216}
      - {series: 'balie_run_turns_count{account="a", agent="quiet"}', values: 0+1x216}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="steady", le="0.01"}', values: 0x216}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="steady", le="0.02"}', values: 0+10x216}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="steady", le="0.04"}', values: 0+10x216}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="steady", le="0.08"}', values: 0+10x216}
      - {series: 'balie_run_cost_usd_bucket{account="a", agent="steady", le="+Inf"}', values: 0+10x216}
      - {series: 'balie_run_turns_bucket{account="a", agent="steady", le="1"}', values: 0x216}
      - {series: 'balie_run_turns_bucket{account="a", agent="steady", le="2"}', values: 0+10x216}
      - {series: 'balie_run_turns_bucket{account="a", agent="steady", le="5"}', values: 0+10x216}
      - {series: 'balie_run_turns_bucket{account="a", agent="steady", le="6"}', values: 0+10x216}
      - {series: 'balie_run_turns_bucket{account="a", agent="steady", le="+Inf"}', values: 0+10x216}
      - {series: 'balie_run_turns_count{account="a", agent="steady"}', values: 0+10x216}
    alert_rule_test:
      - {alertname: BalieRunDrift, eval_time: 8d}
      - alertname: BalieRunDrift
        eval_time: 9d
        exp_alerts:
          - exp_labels: {severity: warning, account: a, agent: worse, figure: p80 cost}
            exp_annotations: {summary: The p80 cost of a/worse is 4.0 times last week's.}
          - exp_labels: {severity: warning, account: a, agent: worse, figure: p95 cost}
            exp_annotations: {summary: The p95 cost of a/worse is 4.0 times last week's.}
          - exp_labels: {severity: warning, account: a, agent: worse, figure: p95 turns}
            exp_annotations: {summary: The p95 turns of a/worse is 3.1 times last week's.}
