SELECT `key` AS id, window_end, COUNT(*) AS records, SUM(`value`) AS total
FROM TUMBLE(TABLE events, DESCRIPTOR(event_time), INTERVAL '10' SECOND)
GROUP BY `key`, window_start, window_end
