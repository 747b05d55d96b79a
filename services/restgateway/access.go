package restgateway

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/services/restgateway/internal/web"
)

// Access says whose requests a gateway serves. Probes are served to anyone.
type Access struct {
	// Token, if set, must be the bearer token of every request but those for the page's static files.
	Token string
	// Hosts lists the names by which a gateway without a token may be called, beside localhost and IP addresses.
	// Each is from [ParseHost].
	Hosts []string
}

var hostPattern = regexp.MustCompile(`^(\*|(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*)$`)

// ParseHost reads a name, "*.DOMAIN" for all the names in a domain, or "*" for any. It drops a port.
func ParseHost(text string) (string, error) {
	name := nameIn(strings.TrimSpace(text))
	if !hostPattern.MatchString(name) && !isAddress(name) {
		return "", fmt.Errorf("%q is not a host; give a name such as neap.example.com, or *.example.com", text)
	}
	return name, nil
}

func nameIn(hostAndPort string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostAndPort}).Hostname()), ".")
}

func isAddress(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil
}

// admit stands before every route, known or not, so that a new one cannot be left open.
func (g *gateway) admit(access Access) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// In another site's frame, the page could be made to take a user's clicks.
			w.Header().Set("X-Frame-Options", "DENY")
			refusal := access.check(r)
			if refusal == nil {
				next.ServeHTTP(w, r)
				return
			}
			if refusal.status == http.StatusUnauthorized {
				w.Header().Set("WWW-Authenticate", ops.Challenge)
			}
			g.writeError(w, r, refusal)
		})
	}
}

func (a Access) check(r *http.Request) *refusalError {
	if ops.IsProbe(r) {
		return nil
	}
	// A site that points its own name at this address is same-origin to the browser, but lacks the token.
	if name := nameIn(r.Host); a.Token == "" && !a.answersTo(name) {
		return refuse(http.StatusForbidden, "this gateway has no token, so it does not answer to the name %q; "+
			"call it by its IP address, or start it with --allow-host and that name, or with --token", name)
	}
	if isRead(r) && web.IsStatic(r.URL.Path) {
		return nil
	}
	if isFromAnotherSite(r) {
		return refuse(http.StatusForbidden, "another site's page may not call this gateway; use the gateway's own page, "+
			"or a client that is not a browser. A proxy must pass on the Host header, or set X-Forwarded-Host")
	}
	if a.Token == "" {
		return nil
	}
	if err := ops.CheckToken(r, a.Token, "gateway"); err != nil {
		return refuse(http.StatusUnauthorized, "%v", err)
	}
	return nil
}

// answersTo accepts the names that no stranger's DNS server can stand behind. Only a client that is no browser sends none.
func (a Access) answersTo(name string) bool {
	matches := func(host string) bool {
		suffix, wild := strings.CutPrefix(host, "*")
		return name == host || (wild && strings.HasSuffix(name, suffix))
	}
	return name == "" || isAddress(name) || matches("localhost") || matches("*.localhost") || slices.ContainsFunc(a.Hosts, matches)
}

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

var sameOrigin = http.NewCrossOriginProtection()

// isFromAnotherSite lets a user follow a link here. Any other read is held to the rule for writes, since
// even one whose answer the browser hides shows which jobs exist, or starts a profile.
func isFromAnotherSite(r *http.Request) bool {
	if isRead(r) && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return false
	}
	asWrite := &http.Request{Method: http.MethodPost, URL: r.URL, Host: r.Host, Header: r.Header}
	// A page cannot send this header to another origin without a preflight, which is refused.
	if forwarded, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Host"), ","); forwarded != "" && sameOrigin.Check(asWrite) != nil {
		asWrite.Host = strings.TrimSpace(forwarded)
	}
	return sameOrigin.Check(asWrite) != nil
}
