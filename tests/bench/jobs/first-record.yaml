# A keyed count, like the job whose start is timed in Flink.
name: first-record

vertices:
  - id: events
    source:
      generator:
        sequence: {select: "MOD(i, 1024) AS id, i"}
      rate: 5000
  - id: counts
    input: events
    aggregate: {key-by: id, select: "i, COUNT(*) AS records"}
  - {id: results, input: counts, sink: {print: {}}}
