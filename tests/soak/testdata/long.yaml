name: long
config:
  execution.checkpointing.interval: 500ms
  # Nearly every key group changes in each checkpoint, so that few files are needed, and one too many shows.
  pipeline.max-parallelism: 16
  heartbeat.timeout: 20s
  jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout: 0s
  # These are full at the baseline.
  web.adaptive-scheduler.rescale-history.size: 10
  web.exception-history-size: 1
vertices:
  - id: in
    source:
      jetstream: {url: "${nats}", stream: IN, subjects: "IN.{partition}", partitions: 4, format: json}
      columns: k BIGINT, n BIGINT
  - {id: owned, input: in, lookup: {artifact: owners.csv, format: csv, columns: "k BIGINT, owner STRING", key-by: k}}
  - {id: counted, input: owned, aggregate: {key-by: k, select: "n, COUNT(*) AS seen, owner"}}
  - {id: folder, input: counted, sink: {file: {path: counted, format: json}}}
  - {id: table, input: counted, sink: {postgres: {url: "${secret:DB}", table: counted}}}
  - {id: stream, input: counted, sink: {jetstream: {url: "${nats}", subject: OUT.rows, format: json}}}
