rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'caddy_robots_requests_total{bot="Googlebot", identity="verified", verdict="disallowed"}', values: 0+5x120}
      - {series: 'caddy_robots_requests_total{bot="Googlebot", identity="verified", verdict="allowed"}', values: 0+5x120}
      - {series: 'caddy_robots_requests_total{bot="bingbot", identity="impostor", verdict="disallowed"}', values: 0+50x120}
      - {series: 'caddy_robots_requests_total{bot="bingbot", identity="verified", verdict="disallowed"}', values: 0+1x120}
      - {series: 'caddy_robots_requests_total{bot="bingbot", identity="verified", verdict="allowed"}', values: 0+50x120}
      - {series: 'caddy_robots_requests_total{bot="GPTBot", identity="verified", verdict="disallowed"}', values: 0+50x120}
      - {series: 'caddy_robots_requests_total{bot="Applebot", identity="verified", verdict="disallowed"}', values: 0+50x120}
      - {series: 'caddy_robots_labelled_total{bot="Applebot"}', values: 0+50x120}
      - {series: 'caddy_robots_refresh_age_seconds{kind="list", source="a"}', values: 0+60x120}
      - {series: 'caddy_robots_refresh_failures_total{kind="list", source="a"}', values: 0+1x120}
      - {series: 'caddy_robots_refresh_age_seconds{kind="site", source="quiet"}', values: 900000+60x120}
    alert_rule_test:
      - eval_time: 2h
        alertname: SearchEngineRefused
        exp_alerts:
          - exp_labels: {bot: Googlebot, severity: critical}
            exp_annotations:
              summary: Googlebot is refused over a quarter of its requests
              description: See the rules that it hits in `caddy robots console`. Without `verify`, these may be fakes.
      - eval_time: 2h
        alertname: RobotsSourceStale
        exp_alerts:
          - exp_labels: {kind: list, source: a, severity: warning}
            exp_annotations:
              summary: The list source a is not being renewed
              description: Its last good copy is in use. Caddy's log has the cause.
