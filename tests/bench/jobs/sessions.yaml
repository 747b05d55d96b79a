# The number of bids in each of a bidder's sessions.
name: sessions

params: {input: events, output: results}

config:
  execution.checkpointing.interval: 10s

vertices:
  - id: events
    source:
      file: {path: "${input}", format: json}
      columns: kind STRING, bidder BIGINT, dateTime TIMESTAMP
      event-time: {column: dateTime, max-delay: 4s}
  - {id: bids, input: events, transform: {where: kind = 'bid'}}
  - id: sessions
    input: bids
    window:
      key-by: bidder
      session: 10s
      select: bidder, window_start, window_end, COUNT(*) AS bids
  - {id: results, input: sessions, sink: {file: {path: "${output}", format: json}}}
