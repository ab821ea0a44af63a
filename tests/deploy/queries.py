"""The PromQL in the dashboard and the rules, and the series and labels that it names."""

import json
import re

import yaml

from tests.deploy.stack import DEPLOY

_SELECTOR = re.compile(r'(?<![\w:"])(?:balie_\w+|process_\w+|up)\b(?:\{[^}]*\})?')
_GROUPING = re.compile(r"\bby \(([^)]*)\)")


def panel_queries():
    """Each expression, with the labels that its legend shows."""
    dashboard = json.loads((DEPLOY / "grafana/dashboards/balie.json").read_text())
    for panel in dashboard["panels"]:
        for target in panel.get("targets", []):
            expression = target["expr"].replace("$__rate_interval", "5m").replace("$account", ".*")
            yield expression, set(re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", "")))


def rules():
    for name in yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["rule_files"]:
        for group in yaml.safe_load((DEPLOY / "prometheus" / name).read_text())["groups"]:
            yield from group["rules"]


def selectors(expression):
    return set(_SELECTOR.findall(expression))


def grouping_labels(expression):
    return {name for names in _GROUPING.findall(expression) for name in names.split(", ")}
