# A whole Prometheus config. To add Hexacue to an existing one, copy the rule file and the job.
global:
  evaluation_interval: 5s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: hexacue
    # At most 15s, which is what the gauges of leg use and cue error look back on.
    scrape_interval: 5s
    static_configs:
      - targets: ["127.0.0.1:5563"]
