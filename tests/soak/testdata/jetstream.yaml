name: jetstream-${number}
vertices:
  - id: in
    source:
      jetstream: {url: "${nats}", stream: FEW, subjects: "FEW.{partition}", partitions: 2, format: json}
      columns: k BIGINT
  - {id: out, input: in, sink: {jetstream: {url: "${nats}", subject: "COPY.{k}", format: json}}}
