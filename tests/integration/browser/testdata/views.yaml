name: page-views

config:
  execution.checkpointing.interval: 1s
  jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling: 0s

vertices:
  - id: views
    source:
      jetstream: {url: "${nats}", stream: VIEWS, subjects: "views.{partition}", partitions: 4, format: json}
      columns: page INT, ts TIMESTAMP FROM 'timestamp' METADATA
      event-time: {column: ts}

  - id: totals
    input: views
    window:
      key-by: page
      tumble: 1s
      select: page, window_start, COUNT(*) AS views

  - id: results
    input: totals
    sink:
      discard: {}
