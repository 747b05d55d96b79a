# Count each page's clicks by the minute, from one Kafka topic into another. The job never ends. docs/kafka.md explains both ends.
#
#   kafka-topics.sh --bootstrap-server localhost:9092 --create --topic clicks --partitions 4
#   kafka-topics.sh --bootstrap-server localhost:9092 --create --topic clicks-per-minute
#   neap run examples/kafka-clicks.yaml
name: kafka-clicks

params:
  brokers: localhost:9092

vertices:
  # Messages such as {"page": "/home", "ts": "2026-01-31T08:00:05Z"}.
  - id: clicks
    source:
      kafka:
        brokers: ${brokers}
        topics: clicks
        group: kafka-clicks # only for tools that show lag
        format: json
      columns: page STRING, ts TIMESTAMP
      # A partition that has been empty for 10 seconds no longer holds the windows open.
      event-time: {column: ts, max-delay: 5s, idle-timeout: 10s}
      on-error: route

  - id: per-minute
    input: clicks
    window:
      key-by: page
      tumble: 1m
      select: page, window_start, COUNT(*) AS clicks

  # Each result appears once, after a checkpoint, to consumers with isolation.level=read_committed.
  - id: results
    input: per-minute
    sink:
      kafka:
        brokers: ${brokers}
        topic: clicks-per-minute
        key: page
        format: json

  # Messages that cannot be read, each with its partition, its offset and the reason.
  - id: rejects
    input: clicks.errors
    sink:
      print: {}
