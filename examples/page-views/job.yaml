# Count each page's views in windows of five seconds, from one JetStream stream into another. See main.go beside this file.
name: page-views

params:
  nats: nats://nats:4222   # as the taskmanagers of the Compose cluster reach it

vertices:
  # Two splits, so up to two subtasks read. A region that falls silent holds the windows open for five seconds at most.
  - id: views
    source:
      jetstream: {url: "${nats}", stream: VIEWS, subjects: [views.eu, views.us], format: json}
      columns: page STRING, visitor STRING, ts TIMESTAMP FROM 'timestamp' METADATA
      event-time: {column: ts, max-delay: 1s, idle-timeout: 5s}
      on-error: skip

  - id: totals
    input: views
    window:
      key-by: page
      tumble: 5s
      select: page, window_start, COUNT(*) AS views, COUNT(DISTINCT visitor) AS visitors

  - id: published
    input: totals
    sink:
      jetstream: {url: "${nats}", subject: "totals.{page}", format: json}
