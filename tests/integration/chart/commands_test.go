//go:build integration

package chart

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// A process on a loaded machine may be silent for long, and these tests are not about that.
const patientHeartbeats = "--set=dispatcher.args={--heartbeat-timeout=3m}"

func theCommandsRunAJobOnASharedVolume(t *testing.T, server apiServer) {
	database, nats := startPostgres(t), startNATS(t, &natsserver.Options{Username: "neap", Password: "secret"})
	r := newRelease(t, server, "neap")
	notes := r.apply(least, patientHeartbeats, "--set-file=job.file=testdata/cars.yaml", "--set=job.mode=submit",
		"--set-literal=postgres.url="+databaseURL(database, "disable"), "--set=nats.url=nats://neap:secret@"+nats,
		"--set=api.token=,api.noToken=true,api.allowHosts={neap.example},data.volume.claim=shared,data.volume.subPath=files")
	requireText(t, notes, "WARNING: the API has no token", "submitted once")

	// Processes would see these folders even if they were not mounted, and a gateway on loopback needs no --no-token.
	for _, service := range []string{"dispatcher", "jobmaster", "taskmanager"} {
		pod := r.pod(service)
		claims := slices.DeleteFunc(pod.Volumes, func(v volume) bool { return v.PersistentVolumeClaim == nil })
		requireEqual(t, service+"'s claims", len(claims), 1)
		mounts := slices.DeleteFunc(pod.Containers[0].VolumeMounts, func(m mount) bool { return m.Name != claims[0].Name })
		requireEqual(t, service+"'s shared folders", mounts, []mount{{claims[0].Name, "/checkpoints", "checkpoints"}, {claims[0].Name, "/data", "files"}})
	}
	requireText(t, strings.Join(r.pod("rest-gateway").Containers[0].Args, " "), "--no-token")

	n := newNode(r)
	pods := n.startAll()
	gateway := endpoint{url: "http://" + pods["rest-gateway"].address()}
	for _, gateway.host = range []string{"neap-rest-gateway:8081", "neap-rest-gateway." + r.namespace + ".svc.cluster.local", "neap.example"} {
		gateway.await(t, pods["rest-gateway"].Process, "/overview")
	}
	awaitFile(t, filepath.Join(n.claims, "shared/files/results/part*"))

	jobs := harness.NewGateway(t, gateway.url)
	stop := n.client("stop", "--url", gateway.url, jobs.OnlyJob().ID)
	requireText(t, stop, filepath.Join(n.claims, "shared/checkpoints/savepoints"))
	jobs.OnlyJob().AwaitState("FINISHED")
	jobs.AwaitSlots(2) // The dispatcher serves on.
}

func awaitFile(t *testing.T, pattern string) {
	t.Helper()
	harness.Eventually(t, pattern, func() error {
		if found, _ := filepath.Glob(pattern); len(found) == 0 {
			return errors.New("there is none")
		}
		return nil
	})
}

// client runs a client command, and returns what it prints.
func (n node) client(command string, args ...string) string {
	n.t.Helper()
	n.sandbox.Env = nil
	process := n.sandbox.Start(command, args...)
	process.AwaitExit(0)
	return strings.TrimSpace(process.Stdout())
}

func theCommandsRunAnApplicationOverTLS(t *testing.T, server apiServer) {
	const token = "the-token-in-a-secret"
	r := newRelease(t, server, "neap")
	own := newCertificate(t, "neap-rest-gateway."+r.namespace+".svc", "neap-taskmanager")
	database, s3 := startPostgres(t), harness.StartS3(t)
	nats, seed := startStrictNATS(t, own)
	r.createSecret("certificate", map[string]string{"tls.crt": own.cert, "tls.key": own.key, "ca.crt": own.cert})
	r.createSecret("s3", map[string]string{"AWS_ACCESS_KEY_ID": harness.S3AccessKey, "AWS_SECRET_ACCESS_KEY": harness.S3SecretKey})
	r.createSecret("job-secrets", map[string]string{"RESULTS": databaseURL(database, "disable")})
	r.createSecret("connections", map[string]string{
		"postgres": databaseURL(postgresBehindTLS(t, database, own.server(t)), "verify-full"),
		"nats":     "tls://" + nats, "nats.creds": seed, "token": token, "metrics-token": metricsToken,
	})
	results, err := pgx.Connect(t.Context(), databaseURL(database, "disable"))
	harness.Must(t, err)
	defer results.Close(context.WithoutCancel(t.Context()))
	_, err = results.Exec(t.Context(), "CREATE TABLE results (owner text, note text, large text)")
	harness.Must(t, err)

	r.apply(everything, patientHeartbeats, "--set=storage.s3.endpoint="+s3BehindTLS(t, s3, own.server(t)))
	n := newNode(r)
	pods := n.startAll()
	n.awaitProbes(n.start("taskmanager"))
	gateway := endpoint{url: "https://" + pods["rest-gateway"].address(), token: token, tls: &tls.Config{RootCAs: poolOf(own.cert)}}
	first := awaitJobOnTwoTaskManagers(t, gateway)
	awaitRow(t, results, pods["dispatcher"], "$$5 or $(NEAP_TOKEN)")
	n.scrapeAsPrometheus(pods)
	n.askAsKEDA(pods["rest-gateway"])

	// A rolling update starts the new dispatcher before it stops the old.
	requireEqual(t, "what a new parameter restarts", r.changedBy("--set=job.params.note=upgraded"), []string{"dispatcher"})
	successor := n.start("dispatcher")
	n.awaitProbes(successor)
	pods["dispatcher"].Terminate()
	awaitRow(t, results, successor, "upgraded")
	requireEqual(t, "the job after its upgrade", awaitJobOnTwoTaskManagers(t, gateway), first)

	// The dispatcher exits with its job, and again when Kubernetes restarts it.
	savepoint := n.client("stop", "--url", gateway.url, "--token", token, "--tls-ca", n.sandbox.Write("ca.crt", own.cert), first)
	requireText(t, savepoint, "s3://neap/savepoints/")
	successor.AwaitExit(0)
	n.start("dispatcher").AwaitExit(0)

	r.apply("--reuse-values", "--set=job.params.note=resumed,job.from="+savepoint)
	awaitRow(t, results, n.start("dispatcher"), "resumed")
}

// startStrictNATS returns the address of a server that requires a client certificate and a key, and that key's seed.
func startStrictNATS(t *testing.T, own certificate) (address, seed string) {
	user, err := nkeys.CreateUser()
	harness.Must(t, err)
	public, err := user.PublicKey()
	harness.Must(t, err)
	private, err := user.Seed()
	harness.Must(t, err)
	config := own.server(t)
	config.ClientAuth = tls.RequireAndVerifyClientCert
	return startNATS(t, &natsserver.Options{TLSConfig: config, TLSVerify: true, Nkeys: []*natsserver.NkeyUser{{Nkey: public}}}), string(private)
}

func awaitJobOnTwoTaskManagers(t *testing.T, gateway endpoint) (id api.JobId) {
	t.Helper()
	harness.Eventually(t, "the job to run at parallelism 2", func() error {
		listed, err := fetch[api.Jobs](t, gateway, "/jobs/overview")
		if err != nil || len(listed.Jobs) != 1 {
			return errors.Join(err, fmt.Errorf("the cluster lists %+v", listed.Jobs))
		}
		id = listed.Jobs[0].Jid
		job, err := fetch[api.JobDetail](t, gateway, "/jobs/"+id)
		if err != nil || job.State != "RUNNING" || job.Vertices[0].Parallelism != 2 {
			return errors.Join(err, fmt.Errorf("the job is %+v", job))
		}
		return nil
	})
	return id
}

// awaitRow waits for output that shows the artifact and both parameters to have reached the job unchanged.
func awaitRow(t *testing.T, results *pgx.Conn, dispatcher pod, note string) {
	t.Helper()
	harness.Eventually(t, "a row with the note "+note, func() error {
		if dispatcher.Exited() {
			return harness.Hopeless(fmt.Errorf("%s has exited", dispatcher))
		}
		return results.QueryRow(t.Context(), "SELECT FROM results WHERE (owner, note, large) = ('Zoë', $1, '1000000') LIMIT 1", note).Scan()
	})
}

const metricsToken = "the-token-for-scrapes"

// scrapeAsPrometheus reads every service's metrics with only what its PodMonitor gives.
func (n node) scrapeAsPrometheus(pods map[string]pod) {
	var scraped []string
	for _, monitor := range list[podMonitorSpec](n.release, "apis/monitoring.coreos.com/v1", "podmonitors") {
		for _, service := range n.selected(monitor.Spec.Selector.MatchLabels) {
			scrape, target := monitor.Spec.PodMetricsEndpoints[0], pods[service]
			requireEqual(n.t, service+"'s scraped port", scrape.Port, target.spec.Ports[0].Name)
			metrics := endpoint{url: scrape.Scheme + "://" + target.address()}
			if scrape.Scheme == "https" {
				metrics.tls = &tls.Config{ServerName: scrape.TLSConfig.ServerName, RootCAs: poolOf(n.secretValue(scrape.TLSConfig.CA.Secret))}
			}
			_, err := metrics.call(n.t, http.MethodGet, scrape.Path, "")
			requireText(n.t, fmt.Sprint(err), "answered 401")

			metrics.token = n.secretValue(scrape.Authorization.Credentials)
			if scrape.Scheme == "http" && metrics.token != metricsToken {
				n.t.Errorf("a scrape sends %q in the clear", metrics.token)
			}
			wanted := "\ngo_goroutines "
			if service == "dispatcher" {
				wanted = "\nneap_advised_taskmanagers "
			}
			harness.Eventually(n.t, service+" to export"+wanted, func() error {
				if text := metrics.await(n.t, target.Process, scrape.Path); !strings.Contains(string(text), wanted) {
					return fmt.Errorf("it exports:\n%s", text)
				}
				return nil
			})
			scraped = append(scraped, service)
		}
	}
	requireEqual(n.t, "the services that are scraped", scraped, services)
}

// askAsKEDA reads the advice with only what the ScaledObject gives.
func (n node) askAsKEDA(gateway pod) {
	const keda = "apis/keda.sh/v1alpha1"
	scaled := only[scaledObjectSpec](n.release, keda, "scaledobjects").Spec
	trigger, login := scaled.Triggers[0], only[triggerAuthenticationSpec](n.release, keda, "triggerauthentications")
	requireEqual(n.t, "what KEDA scales", scaled.ScaleTargetRef.Name, n.deployment("taskmanager").Metadata.Name)
	requireEqual(n.t, "KEDA's login", trigger.AuthenticationRef.Name, login.Metadata.Name)
	parameters := map[string]string{}
	for _, ref := range login.Spec.SecretTargetRef {
		parameters[ref.Parameter] = n.secretValue(secretKey{Name: ref.Name, Key: ref.Key})
	}

	target, err := url.Parse(trigger.Metadata["url"])
	harness.Must(n.t, err)
	service := only[struct{ Ports []struct{ Port int } }](n.release, "api/v1", "services")
	requireEqual(n.t, "where KEDA asks", target.Host, fmt.Sprintf("%s.%s.svc:%d", service.Metadata.Name, n.namespace, service.Spec.Ports[0].Port))
	answer := endpoint{
		url: target.Scheme + "://" + gateway.address(), host: target.Host, token: parameters["token"],
		tls: &tls.Config{ServerName: target.Hostname(), RootCAs: poolOf(parameters["ca"])},
	}.await(n.t, gateway.Process, target.Path)

	var fields map[string]json.RawMessage
	var advised int
	harness.Must(n.t, json.Unmarshal(answer, &fields))
	if err := json.Unmarshal(fields[trigger.Metadata["valueLocation"]], &advised); err != nil || advised < 1 {
		n.t.Fatalf("KEDA finds no number of taskmanagers at %q in %s", trigger.Metadata["valueLocation"], answer)
	}
}
