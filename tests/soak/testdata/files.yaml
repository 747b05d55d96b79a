name: files-${number}
vertices:
  - {id: in, source: {file: {path: input, format: csv, watch: 100ms}, columns: "k BIGINT, n BIGINT"}}
  - {id: summed, input: in, aggregate: {key-by: k, select: "k, SUM(n) AS total"}}
  - {id: out, input: summed, sink: {file: {path: "output/${number}", format: csv}}}
