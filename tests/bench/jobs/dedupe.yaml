# Each bid once. The key settles every column, so it does not matter which copy comes first.
name: dedupe

params: {input: events, output: results}

config:
  execution.checkpointing.interval: 10s

vertices:
  - id: events
    source:
      file: {path: "${input}", format: json}
      columns: kind STRING, auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, dateTime TIMESTAMP
      event-time: {column: dateTime, max-delay: 4s}
  - id: bids
    input: events
    transform:
      where: kind = 'bid'
      select: auction, bidder, price, channel, dateTime AS placed
  - id: distinct
    input: bids
    dedupe: {key-by: "auction, bidder, price, placed", ttl: 10s}
  - {id: results, input: distinct, sink: {file: {path: "${output}", format: json}}}
