# Scrapes a `neap serve` or `neap run` on this machine, and evaluates Neap's alerts:
#
#   prometheus --config.file deployments/prometheus/prometheus.yaml
#
# On Kubernetes, use the chart's podMonitor.enabled instead.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  # NeapServiceDown watches the jobs that have "neap" in their name.
  - job_name: neap
    # List the --listen address of every process: each gateway, dispatcher, jobmaster and taskmanager.
    static_configs:
      - targets: ["127.0.0.1:8081"]
    # With --token:
    #   authorization: {credentials_file: /etc/prometheus/neap-token}
    # With --tls-cert, in a job of its own, since dispatchers and jobmasters serve plain HTTP:
    #   scheme: https
    #   tls_config: {ca_file: /etc/prometheus/neap-ca.crt}
