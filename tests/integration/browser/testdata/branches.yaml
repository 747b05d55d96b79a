# Two sources, a side output, and an edge that passes a layer. Its input is bounded, and lasts for hours.
name: branches

vertices:
  - id: orders
    source:
      generator:
        sequence: {count: 1000000, select: ["i AS id", "TO_TIMESTAMP_LTZ(i * 1000, 3) AS placed"]}
      event-time: {column: placed}
      rate: 50

  - id: payments
    source:
      generator:
        sequence: {count: 1000000, select: ["i AS order_id", "TO_TIMESTAMP_LTZ(i * 1000, 3) AS paid"]}
      event-time: {column: paid}
      rate: 50

  - id: checked
    input: orders
    transform:
      select: id, placed, 100 / MOD(id, 10) AS share
      on-error: route

  - id: matched
    inputs: {o: checked, p: payments}
    join:
      condition: o.id = p.order_id
      within: {from: 0s, to: 1m}
      select: o.id, p.paid

  - {id: rejects, input: checked.errors, sink: {discard: {}}}
  - {id: results, input: matched, sink: {discard: {}}}
