package storetest

import (
	"errors"
	"regexp"
	"slices"
	"sync"

	"github.com/neap-stream/neap/internal/store"
)

var identityRules = []rule{
	{"all callers get the same identity, whatever becomes of the leases", func(f fixture) {
		identified, ok := f.store.(store.Identified)
		if !ok {
			f.Fatalf("%T has no identity", f.store)
		}
		got, errs := make([]string, racers+1), make([]error, racers+1)
		var callers sync.WaitGroup
		for i := range racers {
			callers.Go(func() { got[i], errs[i] = identified.Identity(f.Context()) })
		}
		callers.Wait()
		f.ok(f.store.ReleaseLease(f.Context(), f.lead()))
		got[racers], errs[racers] = identified.Identity(f.Context())
		f.ok(errors.Join(errs...))
		if len(slices.Compact(slices.Clone(got))) != 1 || !regexp.MustCompile(`^[0-9a-f]{16}$`).MatchString(got[0]) {
			f.Fatalf("the identities are %q", got)
		}
	}},
}
