# The column's name makes each job load a table of its own.
name: lookup-${number}
vertices:
  - {id: in, source: {generator: {sequence: {select: "i AS k"}}, rate: 100}}
  - id: priced
    input: in
    lookup: {artifact: prices.csv, format: csv, columns: "k BIGINT, price_${number} BIGINT FROM 'price'", key-by: k}
  - {id: out, input: priced, sink: {discard: {}}}
