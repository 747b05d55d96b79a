package restgateway

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func TestAGatewayLingersOnlyForAClientThatPolls(t *testing.T) {
	const linger = 2 * time.Second
	for sinceRequest, want := range map[time.Duration]time.Duration{time.Second: linger, time.Minute: 0} {
		synctest.Test(t, func(t *testing.T) {
			var clients followers
			ctx, end := context.WithCancel(t.Context())
			serving, stop := clients.outlast(ctx, linger)
			defer stop()
			clients.note(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/jobs", nil))
			time.Sleep(sinceRequest)
			ended := time.Now()
			end()
			if <-serving.Done(); time.Since(ended) != want {
				t.Errorf("%s after a request, it served on for %s", sinceRequest, time.Since(ended))
			}
		})
	}
}
