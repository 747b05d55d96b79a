WITH
  bids AS (SELECT auction, ts FROM events WHERE kind = 'bid'),
  counts AS (
    SELECT window_start, window_end, auction, COUNT(*) AS bids
    FROM HOP(TABLE bids, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND)
    GROUP BY auction, window_start, window_end)
SELECT window_end, auction, bids
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY bids DESC, auction) AS place FROM counts)
WHERE place <= 1
