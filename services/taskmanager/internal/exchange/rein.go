package exchange

import (
	"sync/atomic"
	"time"
)

// restPerPartial is many times what a partial costs its consumer, and yet lets a channel carry 250,000 a second.
const restPerPartial = 4 * time.Microsecond

// rein slows a channel whose partials run ahead of the other channels in event time.
//
// Producers of rows keep abreast, since they wait for the same consumers. Producers of partials
// hardly wait, and one that is a little faster would open ever more windows that cannot fire.
// A rein never stops a channel, and does not hold while a barrier is awaited.
type rein struct {
	// lead is how many milliseconds the channel may be ahead.
	lead    uint64
	resting atomic.Bool
	timer   *time.Timer
}

func (r *rein) holds() bool { return r.resting.Load() }

// reinIn follows each batch of partials that is taken from the channel.
func (c *channel) reinIn(partials int) {
	r, own, slowest := &c.rein, c.progress.Watermark, c.inbox.progress.Watermark
	if own <= slowest || uint64(own-slowest) <= r.lead {
		return
	}
	r.resting.Store(true)
	rest := time.Duration(partials) * restPerPartial
	if r.timer != nil {
		r.timer.Reset(rest)
		return
	}
	r.timer = time.AfterFunc(rest, func() {
		r.resting.Store(false)
		signal(c.inbox.ready)
	})
}
