# The bids in the first 10 s of each auction of one category.
name: join

params: {input: events, output: results}

config:
  execution.checkpointing.interval: 10s

vertices:
  - id: events
    source:
      file: {path: "${input}", format: json}
      columns: kind STRING, auction BIGINT, bidder BIGINT, price BIGINT, id BIGINT, itemName STRING, seller BIGINT, category BIGINT, dateTime TIMESTAMP
      event-time: {column: dateTime, max-delay: 4s}
  - id: auctions
    input: events
    transform:
      where: kind = 'auction' AND category = 10
      select: id, itemName, seller
  - id: bids
    input: events
    transform:
      where: kind = 'bid'
      select: auction, bidder, price, dateTime
  - id: early
    inputs: {a: auctions, b: bids}
    join:
      condition: a.id = b.auction
      within: {from: 0s, to: 10s}
      select: b.auction, a.itemName, a.seller, b.bidder, b.price, b.dateTime AS placed
  - {id: results, input: early, sink: {file: {path: "${output}", format: json}}}
