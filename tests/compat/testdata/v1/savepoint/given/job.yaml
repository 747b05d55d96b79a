# Every kind of state. Each key's rows come from one split, so no result depends on timing.
# At the default rates, the sources last 16 seconds.
name: every-kind-of-state
params: {slow: 2, fast: 6, snooze: 0s}
vertices:
  - id: readings
    source:
      file: {path: "${dir}/input/readings", format: csv}
      columns: sensor STRING, n BIGINT, level DOUBLE, price DECIMAL(8,2), tag STRING, ok BOOLEAN, raw BYTES, ts TIMESTAMP
      event-time: {column: ts, max-delay: 20s}
      rate: ${fast}
  - id: visits
    source:
      file: {path: "${dir}/input/visits.json", format: json}
      columns: sensor STRING, visit BIGINT, ts TIMESTAMP
      event-time: {column: ts}
      rate: ${slow}
  - id: cars
    source:
      generator: {cars: {count: 3, readings: 32, seed: 7}}
      event-time: {column: ts}
      rate: ${fast}
  - id: numbers
    source:
      generator: {sequence: {count: 32, splits: 2, select: "MOD(i, 4) AS lane, i"}}
      rate: ${slow}
  - id: tickets
    source:
      custom: {function: tickets}
      columns: holder STRING, number BIGINT, ts TIMESTAMP
      event-time: {column: ts}
      rate: ${slow}
  - {id: slim, input: readings, transform: {select: "sensor, n, ts"}}

  - id: tumble
    input: readings
    window:
      key-by: sensor
      tumble: 8m
      offset: 1m
      select: >-
        sensor, window_start, COUNT(*) AS a, COUNT(n) AS b, COUNT(*) FILTER (WHERE ok) AS c,
        SUM(n) AS d, SUM(level) AS e, SUM(price) AS f, AVG(n) AS g, AVG(level) AS h, AVG(price) AS i,
        COUNT(DISTINCT tag) AS j, SUM(DISTINCT n) AS k, AVG(DISTINCT price) AS l, SUM(DISTINCT level) AS m,
        MIN(n) AS n, MAX(level) AS o, MIN(price) AS p, MAX(tag) AS q, MIN(ok) AS r, MAX(raw) AS s, MIN(ts) AS t,
        FIRST_VALUE(tag) AS u, LAST_VALUE(n) AS v, FIRST_VALUE(price) AS w, LAST_VALUE(raw) AS x
  - id: hop
    input: readings
    window:
      key-by: sensor
      hop: {size: 6m, slide: 2m}
      select: sensor, window_end, COUNT(*) AS a, SUM(price) AS b, COUNT(DISTINCT tag) AS c, MAX(level) AS d, FIRST_VALUE(n) AS e
  - id: session
    input: readings
    window:
      key-by: sensor
      session: 50s
      select: sensor, window_start, window_end, COUNT(*) AS a, SUM(price) AS b, COUNT(DISTINCT tag) AS c, MAX(level) AS d, FIRST_VALUE(n) AS e
  - id: top
    input: readings
    window:
      key-by: sensor
      tumble: 8m
      top: {limit: 3, order-by: "level DESC, tag", rank-as: place}
  - id: max-by
    input: cars
    window:
      key-by: car
      tumble: 1h
      max-by: speed
  - id: every-key
    input: readings
    window:
      key-by: ok, tag, price
      tumble: 1h
      select: ok, tag, price, COUNT(*) AS a
  - id: other-keys
    input: readings
    window:
      key-by: raw, FLOOR(level / 8), FLOOR(ts TO HOUR)
      tumble: 1h
      select: raw, FLOOR(level / 8) AS band, FLOOR(ts TO HOUR) AS hour, COUNT(*) AS a
  - id: no-key
    input: visits
    window:
      tumble: 1h
      select: COUNT(*) AS a, SUM(visit) AS b
  - id: clock-tumble
    input: numbers
    window:
      key-by: lane
      time: processing
      tumble: 36500d
      select: lane, SUM(i) AS a
  - id: clock-hop
    input: numbers
    window:
      key-by: lane
      time: processing
      hop: {size: 36500d, slide: 18250d}
      select: lane, SUM(i) AS a
  - id: clock-session
    input: numbers
    window:
      key-by: lane
      time: processing
      session: 36500d
      select: lane, SUM(i) AS a
  - id: global-count
    input: readings
    window:
      key-by: sensor
      global: {trigger: {count: 7}}
      select: sensor, COUNT(*) AS a, SUM(price) AS b, COUNT(DISTINCT tag) AS c, MAX(level) AS d, FIRST_VALUE(n) AS e
  - id: global-purge
    input: readings
    window:
      key-by: sensor
      global: {trigger: {count: 7}, purge: true}
      select: sensor, COUNT(*) AS a, SUM(price) AS b, COUNT(DISTINCT tag) AS c, MAX(level) AS d, FIRST_VALUE(n) AS e
  - id: global-last
    input: readings
    window:
      key-by: sensor
      global: {trigger: {count: 4}, evictor: {count: 9}}
      select: sensor, COUNT(*) AS a, SUM(price) AS b, COUNT(DISTINCT tag) AS c, MAX(level) AS d, FIRST_VALUE(n) AS e
  - id: global-delta
    input: cars
    window:
      key-by: car
      global: {trigger: {delta: {of: distance, threshold: 6}}, evictor: {time: 2s}}
      max-by: speed
  - id: running
    input: readings
    aggregate:
      key-by: sensor
      select: sensor, COUNT(*) AS a, SUM(price) AS b, COUNT(DISTINCT tag) AS c, MAX(level) AS d, FIRST_VALUE(n) AS e
  - id: running-ttl
    input: slim
    aggregate:
      key-by: sensor
      ttl: 50s
      select: sensor, SUM(n) AS a
  - id: clock-running
    input: numbers
    aggregate:
      key-by: lane
      ttl: 36500d
      select: lane, SUM(i) AS a
  - id: over
    input: readings
    aggregate:
      key-by: sensor
      over: 2m
      select: sensor, COUNT(*) AS a, SUM(price) AS b, COUNT(DISTINCT tag) AS c, MAX(level) AS d, FIRST_VALUE(n) AS e
  - id: dedupe
    input: slim
    dedupe:
      key-by: sensor, n
  - id: dedupe-ttl
    input: slim
    dedupe:
      key-by: sensor
      ttl: 3m
  - id: clock-dedupe
    input: numbers
    dedupe:
      key-by: lane
      ttl: 36500d
  - id: inner-join
    inputs: {v: visits, r: slim}
    join:
      condition: v.sensor = r.sensor
      within: {from: -1m, to: 30s}
      select: v.visit, r.n
  - id: left-join
    inputs: {v: visits, r: slim}
    join:
      type: left
      condition: v.sensor = r.sensor AND r.n > 5
      within: {from: 0s, to: 2m}
      select: v.visit, r.n
  - id: ledger
    input: tickets
    process:
      function: ledger
      key-by: holder
      options: {snooze: "${snooze}"}
      columns: holder STRING, says STRING

  - {id: tumble-out, input: tumble, sink: {file: {path: "${dir}/output/tumble", format: json}}}
  - {id: hop-out, input: hop, sink: {file: {path: "${dir}/output/hop", format: json}}}
  - {id: session-out, input: session, sink: {file: {path: "${dir}/output/session", format: json}}}
  - {id: top-out, input: top, sink: {file: {path: "${dir}/output/top", format: json}}}
  - {id: max-by-out, input: max-by, sink: {file: {path: "${dir}/output/max-by", format: json}}}
  - {id: every-key-out, input: every-key, sink: {file: {path: "${dir}/output/every-key", format: json}}}
  - {id: other-keys-out, input: other-keys, sink: {file: {path: "${dir}/output/other-keys", format: json}}}
  - {id: no-key-out, input: no-key, sink: {file: {path: "${dir}/output/no-key", format: json}}}
  - {id: clock-tumble-out, input: clock-tumble, sink: {file: {path: "${dir}/output/clock-tumble", format: json}}}
  - {id: clock-hop-out, input: clock-hop, sink: {file: {path: "${dir}/output/clock-hop", format: json}}}
  - {id: clock-session-out, input: clock-session, sink: {file: {path: "${dir}/output/clock-session", format: json}}}
  - {id: global-count-out, input: global-count, sink: {file: {path: "${dir}/output/global-count", format: json}}}
  - {id: global-purge-out, input: global-purge, sink: {file: {path: "${dir}/output/global-purge", format: json}}}
  - {id: global-last-out, input: global-last, sink: {file: {path: "${dir}/output/global-last", format: json}}}
  - {id: global-delta-out, input: global-delta, sink: {file: {path: "${dir}/output/global-delta", format: json}}}
  - {id: running-out, input: running, sink: {file: {path: "${dir}/output/running", format: json}}}
  - {id: running-ttl-out, input: running-ttl, sink: {file: {path: "${dir}/output/running-ttl", format: json}}}
  - {id: clock-running-out, input: clock-running, sink: {file: {path: "${dir}/output/clock-running", format: json}}}
  - {id: over-out, input: over, sink: {file: {path: "${dir}/output/over", format: json}}}
  - {id: dedupe-out, input: dedupe, sink: {file: {path: "${dir}/output/dedupe", format: json}}}
  - {id: dedupe-ttl-out, input: dedupe-ttl, sink: {file: {path: "${dir}/output/dedupe-ttl", format: json}}}
  - {id: clock-dedupe-out, input: clock-dedupe, sink: {file: {path: "${dir}/output/clock-dedupe", format: json}}}
  - {id: inner-join-out, input: inner-join, sink: {file: {path: "${dir}/output/inner-join", format: json}}}
  - {id: left-join-out, input: left-join, sink: {file: {path: "${dir}/output/left-join", format: json}}}
  - {id: ledger-out, input: ledger, sink: {file: {path: "${dir}/output/ledger", format: json}}}
  - {id: receipts, input: tickets, sink: {custom: {function: receipts, options: {path: "${dir}/output/receipts"}}}}
