package restgateway

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"
)

// followers knows whether a client is polling the API.
type followers struct{ lastRequest atomic.Pointer[time.Time] }

func (f *followers) note(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.lastRequest.Store(new(time.Now()))
		next.ServeHTTP(w, r)
	})
}

// outlast returns a context that ends with ctx, or linger later if a request had come within linger before.
func (f *followers) outlast(ctx context.Context, linger time.Duration) (context.Context, context.CancelFunc) {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() {
		if last := f.lastRequest.Load(); last != nil && time.Since(*last) < linger {
			time.AfterFunc(linger, stop)
		} else {
			stop()
		}
	})
	return serving, func() {
		forget()
		stop()
	}
}
