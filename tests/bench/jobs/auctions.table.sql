-- The planner has the JSON parser skip the columns that a query does not use.
CREATE TABLE events (
  kind STRING, `dateTime` BIGINT, extra STRING,
  auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING,
  id BIGINT, itemName STRING, description STRING, initialBid BIGINT, reserve BIGINT, expires BIGINT, seller BIGINT, category BIGINT,
  ts AS TO_TIMESTAMP_LTZ(`dateTime`, 3),
  WATERMARK FOR ts AS ts - INTERVAL '4' SECOND
) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '${input}')
