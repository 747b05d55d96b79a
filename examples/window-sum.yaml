# A benchmark: count and sum per key in 10 s tumbling windows, as fast as the machine goes. The results are discarded.
#
#   neap run examples/window-sum.yaml --slots 2 -p records=100000000
name: window-sum

params:
  keys: 100000
  records: 0 # 0 is endless

config:
  execution.checkpointing.interval: 10s

vertices:
  # A thousand records to each millisecond of event time. The multiplier scatters the keys.
  - id: events
    source:
      generator:
        sequence:
          count: ${records}
          splits: 4
          select:
            - MOD(MOD(i, ${keys}) * 2654435761, ${keys}) AS id
            - MOD(i, 997) AS amount
            - TO_TIMESTAMP_LTZ(i / 1000, 3) AS ts
      event-time: {column: ts}

  - id: sums
    input: events
    window:
      key-by: id
      tumble: 10s
      select: id, window_end, COUNT(*) AS records, SUM(amount) AS total

  - id: results
    input: sums
    sink:
      discard: {}
