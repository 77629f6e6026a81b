# Add this file to rule_files in prometheus.yml, and scrape /metrics of Caddy's admin endpoint.
groups:
  - name: caddy-robots
    rules:
      - alert: SearchEngineRefused
        # A few refusals are normal: a crawler's copy of robots.txt may be a day old. Under `action tag` there are none.
        expr: |
          sum by (instance, site, bot) (increase(caddy_robots_requests_total{bot=~"Googlebot|bingbot|Applebot|DuckDuckBot|YandexBot|Baiduspider", identity!="impostor", verdict!="allowed"}[1h])) > 10
          and
          sum by (instance, site, bot) (rate(caddy_robots_requests_total{identity!="impostor", verdict!="allowed"}[1h]))
            / sum by (instance, site, bot) (rate(caddy_robots_requests_total{identity!="impostor"}[1h])) > 0.25
          unless
          sum by (instance, site, bot) (increase(caddy_robots_labelled_total[15m])) > 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.bot }} is refused over a quarter of its requests"
          description: See the rules that it hits in `caddy robots console`. Without `verify`, these may be fakes.

      - alert: RobotsSourceStale
        # A site's own file is renewed only while bots call, so for that only failures count.
        expr: |
          caddy_robots_refresh_age_seconds{kind!="site"} > 2 * 86400
          or
          increase(caddy_robots_refresh_failures_total[2h]) > 0 unless caddy_robots_refresh_age_seconds < 3600
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The {{ $labels.kind }} source {{ $labels.source }} is not being renewed"
          description: Its last good copy is in use. Caddy's log has the cause.
