name: card-velocity
params: {limit: 5}
vertices:
  - id: payments
    source:
      jetstream: {url: "${nats}", stream: PAYMENTS, subjects: [pay.eu.>, pay.us.>], format: json}
      # or kafka: {brokers: [...], topics: [...], group: ..., start: earliest, format: json}
      columns: card STRING, shop STRING FROM '$.merchant.id', amount DECIMAL(12,2), ts TIMESTAMP, subject STRING METADATA
      event-time: {column: ts, max-delay: 5s, idle-timeout: 1m}
      on-error: route                     # or fail (the default), or skip
  - id: enriched
    input: payments
    lookup: {artifact: ./shops.csv, format: csv, columns: "shop STRING, country STRING", key-by: shop, on-missing: keep}
  - id: velocity
    input: enriched
    aggregate:
      key-by: card
      over: 10m                           # by event time; without it, all rows so far
      select: card, country, ts, COUNT(*) AS payments, SUM(amount) AS spent
  - id: suspicious
    input: velocity
    transform: {where: "payments >= ${limit}"}
  - id: alerts
    input: suspicious
    sink:
      postgres: {url: "${secret:ALERTS_DB}", table: alerts, upsert-key: card}
  - id: rejects
    input: payments.errors                # columns raw, error, position; velocity.late has velocity's late rows
    sink:
      jetstream: {url: "${nats}", subject: rejects.payments, format: json}
