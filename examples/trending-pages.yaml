# Every 10 minutes, the three pages with the most visitors in the last half hour. It ends after two hours of made-up clicks.
name: trending-pages

vertices:
  # Ten clicks a second. Each page is in fashion for 20 minutes.
  - id: clicks
    source:
      generator:
        sequence:
          count: 72000
          select:
            - MOD(i * 7919, 5003) AS visitor
            - "'/page/' || CAST(i / 12000 + MOD(MOD(i * i, 101), 1 + MOD(i, 7)) AS STRING) AS page"
            - TO_TIMESTAMP_LTZ(1767225600000 + i * 100, 3) AS ts
      event-time: {column: ts}

  - id: audience
    input: clicks
    window:
      key-by: page
      hop: {size: 30m, slide: 10m}
      select: window_end AS until, page, COUNT(DISTINCT visitor) AS visitors, COUNT(*) AS clicks

  # A window's results have the time of its last millisecond, so those that end together meet here.
  - id: trending
    input: audience
    window:
      tumble: 10m
      top: {limit: 3, order-by: "visitors DESC, page", rank-as: place}

  - id: results
    input: trending
    sink:
      print: {}
