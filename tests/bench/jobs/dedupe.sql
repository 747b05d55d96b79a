-- Flink's TTL runs on the clock, so only a window forgets a key by event time, as Neap's ttl does.
-- The copies of a bid have one time, and so one window.
WITH bids AS (SELECT auction, bidder, price, channel, `dateTime`, ts FROM events WHERE kind = 'bid')
SELECT auction, bidder, price, channel, ts AS placed
FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, auction, bidder, price, `dateTime` ORDER BY ts) AS arrival
  FROM TUMBLE(TABLE bids, DESCRIPTOR(ts), INTERVAL '10' SECOND))
WHERE arrival = 1
