# It is cancelled while its connectors try again and again.
name: unreachable-${number}
vertices:
  - {id: in, source: {jetstream: {url: "nats://${nowhere}", stream: FEW, format: json}, columns: k BIGINT}}
  - {id: out, input: in, sink: {postgres: {url: "postgres://neap@${nowhere}/results", table: latest}}}
