# examples/window-sum.yaml, with its events read from files.
name: window-sum-json

params: {input: events}

config:
  execution.checkpointing.interval: 10s

vertices:
  - id: events
    source:
      file: {path: "${input}", format: json}
      columns: id BIGINT FROM 'key', amount BIGINT FROM 'value', ts TIMESTAMP FORMAT 'epoch-millis'
      event-time: {column: ts}
  - id: sums
    input: events
    window:
      key-by: id
      tumble: 10s
      select: id, window_end, COUNT(*) AS records, SUM(amount) AS total
  - {id: results, input: sums, sink: {discard: {}}}
