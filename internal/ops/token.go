package ops

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// Challenge is the WWW-Authenticate header of a request that is refused for its token.
const Challenge = `Bearer realm="neap"`

// IsProbe reports whether a request asks for health or readiness, which anyone may know.
func IsProbe(r *http.Request) bool { return r.URL.Path == "/healthz" || r.URL.Path == "/readyz" }

// CheckToken says why a request does not bear a token, or returns nil. service names the refuser.
func CheckToken(r *http.Request, token, service string) error {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if given = strings.TrimSpace(given); !strings.EqualFold(scheme, "Bearer") || given == "" {
		return errors.New("this " + service + ` needs a token, in the header "Authorization: Bearer TOKEN"`)
	}
	// Digests are compared so that the time taken does not show the token's length either.
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(strings.TrimSpace(token)))
	if subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
		return errors.New("the token is not the one that this " + service + " was started with")
	}
	return nil
}

// RequireToken refuses requests without the token, but for probes and the paths that have a check
// of their own. An empty token requires nothing.
func RequireToken(token string, next http.Handler, selfChecked ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token != "" && !IsProbe(r) && !slices.Contains(selfChecked, r.URL.Path) {
			if err := CheckToken(r, token, "service"); err != nil {
				w.Header().Set("WWW-Authenticate", Challenge)
				http.Error(w, err.Error(), http.StatusUnauthorized)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}
