package kafka

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/connectortest"
)

const (
	seeded   = "seeded"
	password = "correct-horse"
)

// requireRoundTrip writes to the seeded topic and reads it back, with the same further fields at both ends.
func (b *brokers) requireRoundTrip(fields string) {
	b.t.Helper()
	r := b.source(seeded, "start: latest, "+fields).open(0, nil)
	s := b.startSinkOfRun("job", seeded, 1, fields, "exactly-once")
	parcel := s.prepare(0, 10)
	must(b.t, s.Commit(parcel))
	must(b.t, b.startSink(seeded, 2, fields, "exactly-once").Recover(parcel))
	r.expect(0, 10)
	r.awaitCaughtUp()
}

func (b *brokers) requireRefusal(topic, fields string, parts ...string) {
	b.t.Helper()
	source, sink := b.startSource(topic, fields, "n BIGINT"), b.startSink(topic, 1, fields, "exactly-once")
	for _, err := range []error{source.Ready(), sink.Ready()} {
		requirePermanent(b.t, err, append(parts, b.addresses[0])...)
		for name, secret := range b.secrets {
			if strings.Contains(err.Error(), secret) {
				b.t.Fatalf("%q shows the secret %s", err, name)
			}
		}
	}
}

func TestSASL(t *testing.T) {
	for _, mechanism := range jobspec.Mechanisms {
		t.Run(mechanism, func(t *testing.T) {
			b := fakeBrokers(t, kfake.NumBrokers(1), kfake.SeedTopics(1, seeded), kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(mechanism), "neap", password))
			b.secrets = map[string]string{"RIGHT": password, "WRONG": "battery-staple"}
			login := func(secret string) string {
				return fmt.Sprintf(`sasl: {mechanism: %s, user: neap, password: "${secret:%s}"}`, mechanism, secret)
			}
			b.requireRoundTrip(login("RIGHT"))
			b.requireRefusal(seeded, "", "add sasl")
			b.requireRefusal(seeded, login("WRONG"), "password")

			// kfake hangs up on a wrong password, and Kafka answers.
			b.fake.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				b.fake.KeepControl()
				response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
				response.ErrorCode = kerr.SaslAuthenticationFailed.Code
				return response, nil, true
			})
			b.requireRefusal(seeded, login("WRONG"), "SASL_AUTHENTICATION_FAILED", "password")
		})
	}
}

func TestTheDocumentedPermissionsSuffice(t *testing.T) {
	allow := func(resource kmsg.ACLResourceType, name string, operation kmsg.ACLOperation) kfake.ACL {
		return kfake.ACL{Resource: resource, Name: name, Pattern: kmsg.ACLResourcePatternTypePrefixed, Operation: operation, Allow: true}
	}
	b := fakeBrokers(t, kfake.SeedTopics(1, seeded, "private"), kfake.EnableSASL(), kfake.EnableACLs(), kfake.User("PLAIN", "neap", password,
		allow(kmsg.ACLResourceTypeTopic, seeded, kmsg.ACLOperationRead), allow(kmsg.ACLResourceTypeTopic, seeded, kmsg.ACLOperationWrite),
		allow(kmsg.ACLResourceTypeGroup, "neap.", kmsg.ACLOperationRead), allow(kmsg.ACLResourceTypeTransactionalId, "neap.", kmsg.ACLOperationWrite),
	))
	b.secrets = map[string]string{"PASSWORD": password}
	const login = `sasl: {mechanism: plain, user: neap, password: "${secret:PASSWORD}"}`
	b.requireRoundTrip(login)
	b.requireRefusal("private", login, "private", "allow the user")
}

// selfSigned returns a certificate for the loopback address, and its key, as PEM.
func selfSigned(t *testing.T) (certificate, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		DNSNames: []string{"kafka.test"}, IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private)
	must(t, err)
	packed, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: packed}))
}

func tlsBrokers(t *testing.T, clients tls.ClientAuthType) *brokers {
	serverCert, serverKey := selfSigned(t)
	clientCert, clientKey := selfSigned(t)
	pair, err := tls.X509KeyPair([]byte(serverCert), []byte(serverKey))
	must(t, err)
	config := &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: clients, ClientCAs: x509.NewCertPool()}
	config.ClientCAs.AppendCertsFromPEM([]byte(clientCert))
	b := fakeBrokers(t, kfake.SeedTopics(1, seeded), kfake.TLS(config))
	b.secrets = map[string]string{"CA": serverCert, "CERT": clientCert, "KEY": clientKey}
	return b
}

func TestTLS(t *testing.T) {
	b := tlsBrokers(t, tls.NoClientCert)
	b.requireRoundTrip(`tls: {ca: "${secret:CA}", server-name: kafka.test}`)
	b.requireRefusal(seeded, `tls: {ca: "${secret:CERT}"}`, "certificate", "check ca")
	b.requireRefusal(seeded, `tls: {ca: "${secret:CA}", server-name: other.test}`, "other.test", "server-name")
	b.requireRefusal(seeded, "", "takes only TLS")
}

func TestMutualTLS(t *testing.T) {
	b := tlsBrokers(t, tls.RequireAndVerifyClientCert)
	b.requireRoundTrip(`tls: {ca: "${secret:CA}", cert: "${secret:CERT}", key: "${secret:KEY}"}`)
	b.requireRefusal(seeded, `tls: {ca: "${secret:CA}"}`, "certificate required", "cert, key")
}

// plainListener hangs up on a TLS greeting as Kafka does, which takes it for a request that is too large. kfake would wait for the rest.
type plainListener struct{ net.Listener }

func (l plainListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return &plainConn{Conn: conn}, err
}

type plainConn struct {
	net.Conn
	greeted bool
}

func (c *plainConn) Read(into []byte) (int, error) {
	const tlsHandshake = 0x16
	size, err := c.Conn.Read(into)
	if size > 0 && !c.greeted && into[0] == tlsHandshake {
		return 0, net.ErrClosed
	}
	c.greeted = true
	return size, err
}

func TestTLSToAPlainPortIsRefused(t *testing.T) {
	b := fakeBrokers(t, kfake.ListenFn(func(network, address string) (net.Listener, error) {
		listener, err := net.Listen(network, address)
		return plainListener{listener}, err
	}))
	b.requireRefusal(seeded, "tls: {}", "does not take TLS")
}

func TestAMissingTopicIsRefusedAndNotCreated(t *testing.T) {
	b := fakeBrokers(t, kfake.AllowAutoTopicCreation())
	b.requireRefusal("misspelt", "", "misspelt", "create the topic")
	if b.fake.TopicInfo("misspelt") != nil {
		t.Fatal("the topic was created")
	}
}

func TestAProxyWithNoBrokerIsWaitedForUntilTheHalt(t *testing.T) {
	t.Parallel()
	address := hangUp(t)
	b := &brokers{t: t, addresses: []string{"${secret:BROKERS}"}, secrets: map[string]string{"BROKERS": address}, timing: usualTiming}
	source, sink := b.startSource(seeded, "", "n BIGINT"), b.startSink(seeded, 1, "tls: {}", "exactly-once")
	for env, starting := range map[*connectortest.Env]connector.Starting{source.env: source, sink.env: sink} {
		eventually(t, "the reason", func() bool { return env.Reason() != "" })
		if strings.Contains(env.Reason(), address) {
			t.Fatalf("%q shows a secret", env.Reason())
		}
		env.Stop()
		if err := starting.Ready(); err == nil || connector.IsPermanent(err) {
			t.Fatalf("the start ended with %v", err)
		}
	}
}

func TestOneBrokerOfTheListIsEnough(t *testing.T) {
	b := fakeBrokers(t, kfake.SeedTopics(1, seeded))
	b.addresses = []string{hangUp(t), b.addresses[0]}
	b.requireRoundTrip("")
}

func TestOlderBrokers(t *testing.T) {
	for name, versions := range map[string]*kversion.Versions{"2.5": kversion.V2_5_0(), "2.8": kversion.V2_8_0(), "3.6": kversion.V3_6_0()} {
		t.Run(name, func(t *testing.T) {
			fakeBrokers(t, kfake.SeedTopics(1, seeded), kfake.MaxVersions(versions)).requireRoundTrip("")
		})
	}
}

func TestBrokersThatAreNoAddressesAreRefused(t *testing.T) {
	secrets := connector.NewSecrets(func(string) (string, bool) { return "", false })
	for list, cause := range map[jobspec.Confidential]string{
		",": "HOST:PORT", "kafka://neap:" + password + "@localhost:9092": "HOST:PORT", "localhost:port": "HOST:PORT", "${secret:UNSET}": "NEAP_SECRET_UNSET",
	} {
		_, err := newCluster(jobspec.Kafka{Brokers: []jobspec.Confidential{list}}, secrets)
		if requirePermanent(t, err, cause); strings.Contains(err.Error(), password) {
			t.Fatalf("%q shows the password", err)
		}
	}
}
