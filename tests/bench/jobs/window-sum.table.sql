-- This table only gives the right answer, and is not timed. With its delay no row is late, even if one subtask reads both files.
CREATE TABLE events (
  `key` BIGINT, `value` BIGINT, ts BIGINT,
  event_time AS TO_TIMESTAMP_LTZ(ts, 3),
  WATERMARK FOR event_time AS event_time - INTERVAL '1' DAY
) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '${input}')
