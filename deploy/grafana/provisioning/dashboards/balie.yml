apiVersion: 1
providers:
  - name: Balie
    type: file
    options: {path: /etc/grafana/dashboards}
