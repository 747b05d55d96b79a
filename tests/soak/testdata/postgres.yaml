name: postgres-${number}
vertices:
  - {id: in, source: {generator: {sequence: {select: "MOD(i, 20) AS k"}}, rate: 100}}
  - {id: counted, input: in, aggregate: {key-by: k, select: "k, COUNT(*) AS seen"}}
  - {id: out, input: counted, sink: {postgres: {url: "${secret:DB}", table: latest, upsert-key: k}}}
