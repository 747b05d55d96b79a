//go:build bench

package bench

import (
	"math"
	"math/rand/v2"
)

// The stream follows Nexmark's: its proportions, its rate, its prices, and its hot auctions and bidders. It has no persons.
const (
	auctionSeed     = 20260101
	firstEventTime  = 1_767_225_600_000
	eventsPerMilli  = 10
	disorderMillis  = 500
	cycle           = 49
	auctionsInCycle = 3

	openAuctions  = 1000
	activeBidders = 10_000
	// hotSpan is how many newer auctions or bidders come before another one is hot.
	hotSpan = 100

	repeatOneIn = 20
	// repeatReach is in events. With the disorder, it stays within the jobs' watermark delay.
	repeatReach = 5000
)

var (
	channels = []string{"Google", "Facebook", "Baidu", "Apple", "newsletter", "partner-site", "mobile-app"}
	letters  = func() []byte {
		random, text := rand.New(rand.NewPCG(auctionSeed, 0)), make([]byte, 1<<16)
		for at := range text {
			text[at] = 'a' + byte(random.IntN(26))
		}
		return text
	}()
)

// dice depend on nothing but an event's number, so any event can be written again, and in any file.
type dice struct{ rand.PCG }

func diceFor(i int, purpose uint64) (d dice) {
	d.Seed(auctionSeed+purpose, uint64(i)*0x9e3779b97f4a7c15)
	return d
}

func (d *dice) below(n int) int { return int(d.Uint64() % uint64(n)) }

// price is in cents, spread evenly over six orders of magnitude.
func (d *dice) price() int { return int(100 * math.Pow(10, float64(d.below(6e6))/1e6)) }

func (d *dice) timeOf(i int) int { return firstEventTime + i/eventsPerMilli - d.below(disorderMillis) }

// recent picks the hot id but for one time in so many, and then any of the latest.
func (d *dice) recent(newest, latest, coldOneIn int) int {
	if d.below(coldOneIn) > 0 {
		return newest / hotSpan * hotSpan
	}
	return newest - d.below(latest)
}

func (d *dice) appendText(line []byte, before string, meanLength int) []byte {
	length := meanLength/2 + d.below(meanLength+1)
	return append(append(line, before...), letters[d.below(len(letters)-length):][:length]...)
}

func newestBidder(i int) int { return activeBidders + i/cycle }

func newestAuction(i int) int {
	return openAuctions + i/cycle*auctionsInCycle + min(i%cycle, auctionsInCycle-1)
}

func appendAuctionEvent(line []byte, i int) []byte {
	if i%cycle < auctionsInCycle {
		return appendAuction(line, i)
	}
	if d := diceFor(i, 1); d.below(repeatOneIn) == 0 {
		i = max(0, i-1-d.below(repeatReach))
	}
	return appendBid(line, i)
}

func appendAuction(line []byte, i int) []byte {
	d := diceFor(i, 0)
	opens, initialBid := d.timeOf(i), d.price()
	line = appendNumber(line, `{"kind":"auction","id":`, newestAuction(i))
	line = d.appendText(line, `,"itemName":"`, 16)
	line = d.appendText(line, `","description":"`, 100)
	line = appendNumber(line, `","initialBid":`, initialBid)
	line = appendNumber(line, `,"reserve":`, initialBid+d.price())
	line = appendNumber(line, `,"dateTime":`, opens)
	line = appendNumber(line, `,"expires":`, opens+1000+d.below(20_000))
	line = appendNumber(line, `,"seller":`, d.recent(newestBidder(i), activeBidders, 4))
	line = appendNumber(line, `,"category":`, 10+d.below(5))
	return append(d.appendText(line, `,"extra":"`, 120), `"}`...)
}

// appendBid ties the channel to the bidder, so that bids which agree by chance are also alike in it.
func appendBid(line []byte, i int) []byte {
	d := diceFor(i, 0)
	bidder := d.recent(newestBidder(i), activeBidders, 4)
	line = appendNumber(line, `{"kind":"bid","auction":`, d.recent(newestAuction(i), openAuctions, 2))
	line = appendNumber(line, `,"bidder":`, bidder)
	line = appendNumber(line, `,"price":`, d.price())
	line = append(append(line, `,"channel":"`...), channels[bidder%len(channels)]...)
	line = d.appendText(line, `","url":"https://auctions.example.com/`, 14)
	line = appendNumber(line, `/item.htm?query=1","dateTime":`, d.timeOf(i))
	return append(d.appendText(line, `,"extra":"`, 40), `"}`...)
}
