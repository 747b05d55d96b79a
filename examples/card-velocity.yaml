# Report a card that is used five times within ten minutes, at most once an hour. It ends after 20000 made-up payments.
name: card-velocity

params:
  limit: 5

vertices:
  # A payment a second, by one of 2000 cards. Every 5000 payments, a thief goes shopping with one of them.
  - id: payments
    source:
      generator:
        sequence:
          count: 20000
          select:
            - CASE WHEN MOD(i, 5000) < 400 AND MOD(i, 50) = 0 THEN 1001 + i / 5000 ELSE MOD(i * 7919, 2000) END AS card
            - CAST((100 + MOD(i * 104729, 9901)) * 0.01 AS DECIMAL(8,2)) AS amount
            - TO_TIMESTAMP_LTZ(1767225600000 + i * 1000, 3) AS ts
      event-time: {column: ts}

  # For each payment, those of its card in the ten minutes up to it.
  - id: velocity
    input: payments
    aggregate:
      key-by: card
      over: 10m
      select: card, ts, COUNT(*) AS payments, SUM(amount) AS spent

  - id: suspicious
    input: velocity
    transform:
      where: payments >= ${limit}

  - id: once-an-hour
    input: suspicious
    dedupe: {key-by: card, ttl: 1h}

  - id: alerts
    input: once-an-hour
    sink:
      print: {}
