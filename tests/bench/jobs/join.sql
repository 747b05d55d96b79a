WITH
  auctions AS (SELECT id, itemName, seller, ts FROM events WHERE kind = 'auction' AND category = 10),
  bids AS (SELECT auction, bidder, price, ts FROM events WHERE kind = 'bid')
SELECT b.auction, a.itemName, a.seller, b.bidder, b.price, b.ts AS placed
FROM auctions a JOIN bids b ON a.id = b.auction AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '10' SECOND
