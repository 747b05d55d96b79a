package ops

import (
	"context"
	"errors"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAnotherAddressInItsPlaceEndsTheAdvertisedOne(t *testing.T) {
	for name, c := range map[string]struct {
		advertised string
		now        []string
		want       error
	}{
		"unchanged":         {"10.0.0.2", []string{"127.0.0.1", "10.0.0.2"}, nil},
		"joined by another": {"10.0.0.2", []string{"10.0.0.1", "10.0.0.2"}, nil},
		"disconnected":      {"10.0.0.2", []string{"127.0.0.1", "fe80::1"}, nil},
		"replaced":          {"10.0.0.2", []string{"127.0.0.1", "10.0.0.3"}, ErrReaddressed},
		"started with none": {"127.0.0.1", []string{"127.0.0.1", "10.0.0.3"}, ErrReaddressed},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			go watchAddress(ctx, cancel, net.ParseIP(c.advertised), func() (addresses []net.Addr, _ error) {
				for _, ip := range c.now {
					addresses = append(addresses, &net.IPNet{IP: net.ParseIP(ip)})
				}
				return addresses, nil
			})
			time.Sleep(time.Minute)
			if got := context.Cause(ctx); !errors.Is(got, c.want) {
				t.Errorf("%s: got %v, want %v", name, got, c.want)
			}
		})
	}
}
