# An account's payments are all in one partition, so every running total is determined.
name: payments
config: {execution.checkpointing.interval: 1s}
vertices:
  - id: payments
    source:
      jetstream: {url: "nats://nats:4222", stream: PAYMENTS, subjects: "payments.{partition}", partitions: 4, format: json}
      columns: id BIGINT, account BIGINT, amount BIGINT, ts TIMESTAMP
      event-time: {column: ts, max-delay: 0s}
  - id: balances
    input: payments
    aggregate:
      key-by: account
      select: id, account, COUNT(*) AS n, SUM(amount) AS total
  - id: balances-out
    input: balances
    sink:
      jetstream: {url: "nats://nats:4222", subject: "balances.{account}", format: csv}
  - id: turnover
    input: payments
    window:
      key-by: account
      tumble: 10s
      select: account, window_start, COUNT(*) AS n, SUM(amount) AS total
  - id: turnover-out
    input: turnover
    sink:
      jetstream: {url: "nats://nats:4222", subject: "turnover.{account}", format: csv}
