# Every 2 s, the auction with the most bids in the last 10 s.
name: hottest

params: {input: events, output: results}

config:
  execution.checkpointing.interval: 10s

vertices:
  - id: events
    source:
      file: {path: "${input}", format: json}
      columns: kind STRING, auction BIGINT, dateTime TIMESTAMP
      event-time: {column: dateTime, max-delay: 4s}
  - {id: bids, input: events, transform: {where: kind = 'bid'}}
  - id: counts
    input: bids
    window:
      key-by: auction
      hop: {size: 10s, slide: 2s}
      select: window_end, auction, COUNT(*) AS bids
  - id: hottest
    input: counts
    window:
      tumble: 2s
      top: {limit: 1, order-by: "bids DESC, auction"}
  - {id: results, input: hottest, sink: {file: {path: "${output}", format: json}}}
