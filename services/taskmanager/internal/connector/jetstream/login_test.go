package jetstream

import (
	"crypto/tls"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector/connectortest"
)

type keyPair struct {
	nkeys.KeyPair
	public, seed string
}

func newKeys(t *testing.T, create func() (nkeys.KeyPair, error)) keyPair {
	keys, err := create()
	must(t, err)
	public, err := keys.PublicKey()
	must(t, err)
	seed, err := keys.Seed()
	must(t, err)
	return keyPair{keys, public, string(seed)}
}

// trustAnOperator returns the text of a .creds file that the server takes, and of one that it does not.
func trustAnOperator(t *testing.T, options *server.Options) (good, bad string) {
	operator, system, account := newKeys(t, nkeys.CreateOperator), newKeys(t, nkeys.CreateAccount), newKeys(t, nkeys.CreateAccount)
	options.TrustedKeys, options.SystemAccount, options.AccountResolver = []string{operator.public}, system.public, &server.MemAccResolver{}
	for _, keys := range []keyPair{system, account} {
		claims := jwt.NewAccountClaims(keys.public)
		if keys == account {
			claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1}
		}
		token, err := claims.Encode(operator)
		must(t, err)
		must(t, options.AccountResolver.Store(keys.public, token))
	}
	credentials := func(issuer keyPair) string {
		user := newKeys(t, nkeys.CreateUser)
		token, err := jwt.NewUserClaims(user.public).Encode(issuer)
		must(t, err)
		text, err := jwt.FormatUserConfig(token, []byte(user.seed))
		must(t, err)
		return string(text)
	}
	return credentials(account), credentials(newKeys(t, nkeys.CreateAccount))
}

func TestEachKindOfLoginTakesItsSecret(t *testing.T) {
	t.Parallel()
	type login struct {
		own       nats.Option
		good, bad string
	}
	for fields, configure := range map[string]func(*testing.T, *server.Options) login{
		`, user: reader, password: "${secret:S}"`: func(_ *testing.T, options *server.Options) login {
			options.Username, options.Password = "reader", "right-word"
			return login{nats.UserInfo("reader", "right-word"), "right-word\n", "wrong-word"}
		},
		`, token: "${secret:S}"`: func(_ *testing.T, options *server.Options) login {
			options.Authorization = "right-token"
			return login{nats.Token("right-token"), "right-token", "wrong-token"}
		},
		`, nkey: "${secret:S}"`: func(t *testing.T, options *server.Options) login {
			user := newKeys(t, nkeys.CreateUser)
			options.Nkeys = []*server.NkeyUser{{Nkey: user.public}}
			return login{nats.Nkey(user.public, user.Sign), user.seed, newKeys(t, nkeys.CreateUser).seed}
		},
		`, credentials: "${secret:S}"`: func(t *testing.T, options *server.Options) login {
			good, bad := trustAnOperator(t, options)
			return login{nats.UserCredentialBytes([]byte(good)), good, bad}
		},
	} {
		t.Run(fields, func(t *testing.T) {
			t.Parallel()
			options := serverOptions(t)
			l := configure(t, options)
			r := startRig(t, []*server.Options{options}, l.own)
			r.add(js.StreamConfig{})
			r.send("s.a", 0, 3)
			source, err := openSource(t, r.url, fields, "n BIGINT", map[string]string{"S": l.good})
			must(t, err)
			source.split(">", nil).want(0, 3)
			_, err = openSource(t, r.url, fields, "n BIGINT", map[string]string{"S": l.bad})
			wantPermanent(t, err, "refused the login")
			_, err = openSource(t, r.url, fields, "n BIGINT", nil)
			wantPermanent(t, err, "NEAP_SECRET_S")
		})
	}
}

func TestTLSIsMutual(t *testing.T) {
	t.Parallel()
	ours, stranger := connectortest.NewCertificate(t), connectortest.NewCertificate(t)
	options := serverOptions(t)
	options.TLSTimeout = connectortest.Patience.Seconds()
	options.TLSConfig = &tls.Config{Certificates: []tls.Certificate{ours.Pair}, ClientCAs: ours.Pool, ClientAuth: tls.RequireAndVerifyClientCert}
	r := startRig(t, []*server.Options{options}, nats.Secure(&tls.Config{Certificates: []tls.Certificate{ours.Pair}, RootCAs: ours.Pool}))
	r.add(js.StreamConfig{})
	r.send("s.a", 0, 3)
	const fields = `, tls: {ca: "${secret:CA}", cert: "${secret:CERT}", key: "${secret:KEY}"}`
	source, err := openSource(t, r.url, fields, "n BIGINT", map[string]string{"CA": ours.Cert, "CERT": ours.Cert, "KEY": ours.Key})
	must(t, err)
	source.split(">", nil).want(0, 3)
	_, err = openSource(t, r.url, fields, "n BIGINT", map[string]string{"CA": stranger.Cert, "CERT": ours.Cert, "KEY": ours.Key})
	wantPermanent(t, err, "disagree about TLS")
	_, err = openSource(t, r.url, fields, "n BIGINT", map[string]string{"CA": ours.Cert, "CERT": ours.Cert, "KEY": stranger.Key})
	wantPermanent(t, err, "belong together")
}

func TestAMalformedURLIsNotRepeated(t *testing.T) {
	for _, url := range []string{"nats://user:hun/ter2@127.0.0.1:1", "nats://user:12/hunter2@127.0.0.1:1", "nats://user:hun%ter2@127.0.0.1:1", "nats://"} {
		_, err := openSource(t, "${secret:URL}", "", "n BIGINT", map[string]string{"URL": url})
		if wantPermanent(t, err, "not the address of a NATS server"); strings.Contains(err.Error(), "ter2") {
			t.Errorf("%v repeats the password", err)
		}
	}
}

func TestTheDocumentedPermissionsAreEnough(t *testing.T) {
	t.Parallel()
	options := serverOptions(t)
	options.Users = []*server.User{{Username: "owner", Password: "x"}, {Username: "job", Password: "y", Permissions: &server.Permissions{
		Subscribe: &server.SubjectPermission{Allow: []string{"_INBOX.>"}},
		Publish: &server.SubjectPermission{Allow: []string{
			"$JS.API.STREAM.INFO.S", "$JS.API.STREAM.MSG.GET.S", "$JS.API.CONSUMER.*.S.>", "$JS.API.CONSUMER.MSG.NEXT.S.*",
			"s.0.*", "$JS.API.STREAM.NAMES", "$KV.neap-progress.>", "$JS.API.STREAM.INFO.KV_neap-progress", "$JS.API.STREAM.MSG.GET.KV_neap-progress",
			"$JS.API.INFO", "$JS.API.STREAM.CREATE.KV_neap-progress",
		}},
	}}}
	r := startRig(t, []*server.Options{options}, nats.UserInfo("owner", "x"))
	r.add(js.StreamConfig{})
	r.send("s.in", 0, 3)
	const login = ", user: job, password: y"
	r.source(login+", start: 2020-01-01T00:00:00Z").split("s.in", nil).want(0, 3)
	sink, err := r.openSink("s.0.0" + login + "}")
	must(t, err)
	must(t, sink.deliver(parcelOf(0, 0, 10)))
	r.wantNumbers(0, 10)
	if err := sink.Deliver(t.Context(), parcelOf(1, 0, 10)); err == nil || !strings.Contains(err.Error(), `Publish to "s.1.`) {
		t.Errorf("a forbidden subject gives %v", err)
	}
}
