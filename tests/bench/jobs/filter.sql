SELECT auction, bidder, price * 0.908 AS euros, channel, ts AS placed
FROM events
WHERE kind = 'bid' AND price >= 25000000
