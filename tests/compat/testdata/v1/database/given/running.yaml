# The job that is running when the cluster is killed. It lasts 8 seconds.
name: running
params: {rate: 50}
config: {execution.checkpointing.interval: 1s}
vertices:
  - id: sales
    source:
      generator:
        sequence: {count: 400, select: "MOD(i, 3) AS shop, i AS amount, TO_TIMESTAMP_LTZ(i * 1000, 3) AS ts"}
      event-time: {column: ts}
      rate: ${rate}
  - id: placed
    input: sales
    lookup: {artifact: ./shops.csv, format: csv, columns: "shop BIGINT, town STRING", key-by: shop}
  - id: totals
    input: placed
    window:
      key-by: town
      hop: {size: 2m, slide: 20s}
      select: town, window_end, COUNT(*) AS sales, SUM(amount) AS amount
  - {id: out, input: totals, sink: {file: {path: "${dir}/output/totals", format: json}}}
