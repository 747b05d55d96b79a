# An order's three items are in three files, which may be read in any order. Without one the order gives no row,
# and with one twice it gives a wrong total or a second row.
name: orders
config: {execution.checkpointing.interval: 1s}
vertices:
  - id: items
    source:
      file: {path: items, format: csv, watch: 500ms}
      columns: order_id BIGINT, price BIGINT
  - id: orders
    input: items
    aggregate:
      key-by: order_id
      select: order_id, COUNT(*) AS n, SUM(price) AS total
  - id: complete
    input: orders
    transform: {where: n >= 3}
  - id: out
    input: complete
    sink:
      file: {path: orders, format: json}
