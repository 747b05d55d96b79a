# The high bids, with their prices in euros.
name: filter

params: {input: events, output: results}

config:
  execution.checkpointing.interval: 10s

vertices:
  - id: events
    source:
      file: {path: "${input}", format: json}
      columns: kind STRING, auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, dateTime TIMESTAMP
      event-time: {column: dateTime, max-delay: 4s}
  - id: high
    input: events
    transform:
      where: kind = 'bid' AND price >= 25000000
      select: auction, bidder, price * 0.908 AS euros, channel, dateTime AS placed
  - {id: results, input: high, sink: {file: {path: "${output}", format: json}}}
