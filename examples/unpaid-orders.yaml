# The orders that were not paid within 15 minutes, by a left join of two made-up streams. It ends after 500 orders.
name: unpaid-orders

vertices:
  # One order a minute.
  - id: orders
    source:
      generator:
        sequence:
          count: 500
          select:
            - i AS id
            - CAST((500 + MOD(i * 7919, 20000)) * 0.01 AS DECIMAL(8,2)) AS amount
            - TO_TIMESTAMP_LTZ(1767225600000 + i * 60000, 3) AS placed
      event-time: {column: placed}

  # Most are paid within 10 minutes, and every 50th after 20. So the payments are out of order.
  - id: payments
    source:
      generator:
        sequence:
          count: 500
          select:
            - i AS order_id
            - TO_TIMESTAMP_LTZ(1767225600000 + (i + CASE WHEN MOD(i, 50) = 49 THEN 20 ELSE MOD(i * 7, 11) END) * 60000, 3) AS paid
      event-time: {column: paid, max-delay: 20m}

  - id: matched
    inputs: {o: orders, p: payments}
    join:
      type: left
      condition: o.id = p.order_id
      within: {from: 0s, to: 15m} # the payment's time minus the order's
      select: o.id, o.amount, o.placed, p.paid

  - id: unpaid
    input: matched
    transform:
      where: paid IS NULL
      select: id, amount, placed

  - id: results
    input: unpaid
    sink:
      print: {}
