//go:build integration

package chart

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

// kubeVersion is the oldest that the chart takes.
const kubeVersion = "--kube-version=1.30.0"

func TestTheChartPassesLint(t *testing.T) {
	t.Parallel()
	for _, values := range []string{"--set=fullnameOverride=", least, everything} {
		offline(t).run("helm", "lint", "--strict", kubeVersion, chartPath(t), values)
	}
}

func TestOneFailureNamesAllThatIsMissing(t *testing.T) {
	t.Parallel()
	output, err := offline(t).try("helm", "template", kubeVersion, chartPath(t))
	if err == nil {
		t.Fatal("the chart rendered without any values")
	}
	requireText(t, output, "image.repository", "postgres.url", "nats.url", "storage.s3.location", "api.token")
}

func TestBadValuesAreRefusedWithTheRemedy(t *testing.T) {
	t.Parallel()
	const job = "--set-file=job.file=testdata/cars.yaml"
	files := harness.NewSandbox(t)
	latin1, large := files.Write("latin1.csv", "Zo\xeb\n"), files.Write("large.csv", strings.Repeat("1,2\n", 1<<17))
	for _, bad := range []struct {
		flags []string
		says  string
	}{
		{[]string{"--set=taskmanager.replica=3"}, "replica"},
		{[]string{"--set-json=image.tag=1.0"}, "tag"},
		{[]string{"--set=autoscaling.advice.utilization=0.99"}, "utilization"},
		{[]string{"--set=taskmanager.slots=0"}, "slots"},
		{[]string{"--set=storage.s3.location=bucket/neap"}, "location"},
		{[]string{"--set=secrets.values.not-a-name=x"}, "not-a-name"},
		{[]string{"--set=autoscaling.minReplicas=0"}, "minReplicas"},
		{[]string{"--set=postgres.urlFrom.name=database"}, "exactly one of postgres.url"},
		{[]string{"--set=api.noToken=true"}, "exactly one of api.token"},
		{[]string{"--set=storage.volume.claim=,storage.s3.location=s3://neap"}, "Set storage.s3.region"},
		{[]string{"--set=job.params.rate=1"}, "Set job.file"},
		{[]string{"--set=job.file=job.yaml"}, "not a path"},
		{[]string{job, `--set-json=job.artifacts={"../up.csv":"1"}`}, `cannot have "../up.csv"`},
		{[]string{job, "--set-file=job.artifacts.table=" + latin1}, "not UTF-8"},
		{[]string{job, "--set-file=job.artifacts.table=" + large}, "room for 512 KiB"},
		{[]string{"--set=taskmanager.resources=null"}, "a third of its node's memory"},
		{[]string{"--set=autoscaling.minReplicas=11"}, "Set autoscaling.maxReplicas"},
		{[]string{"--set=autoscaling.kind=hpa"}, "Set podMonitor.enabled"},
		{[]string{"--set=networkPolicy.enabled=true,api.ingress.host=neap.example"}, "Set networkPolicy.apiFrom"},
		{[]string{"--set=networkPolicy.enabled=true,podMonitor.enabled=true"}, "Set networkPolicy.metricsFrom"},
	} {
		output, err := offline(t).try("helm", append([]string{"template", kubeVersion, chartPath(t), least}, bad.flags...)...)
		if err == nil || !strings.Contains(output, bad.says) {
			t.Errorf("with %q, want a failure that says %q; got %v:\n%.500s", bad.flags, bad.says, err, output)
		}
	}
}

func TestPasswordsAreOnlyInTheSecret(t *testing.T) {
	t.Parallel()
	rendered := offline(t).run("helm", "template", kubeVersion, chartPath(t), least, "--set=secrets.values.DB=job-password")
	for _, password := range []string{"database-password", "nats-password", "the-token-of-the-chart-tests", "job-password"} {
		if strings.Contains(rendered, password) {
			t.Errorf("%s is in the clear:\n%s", password, rendered)
		}
	}
	requireText(t, rendered, base64.StdEncoding.EncodeToString([]byte("job-password")))
}
