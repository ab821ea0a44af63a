global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files: [alerts.yml, drift.yml]

# Compose's DNS gives one address for each replica, so every process is scraped.
scrape_configs:
  - job_name: balie-agent
    dns_sd_configs:
      - {names: [agents], type: A, port: 8000, refresh_interval: 15s}
  - job_name: balie-worker
    dns_sd_configs:
      - {names: [worker], type: A, port: 8000, refresh_interval: 15s}
  - job_name: balie-rag
    dns_sd_configs:
      - {names: [rag], type: A, port: 8001, refresh_interval: 15s}
