//go:build integration

package chart

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/tests/harness"
)

// The cases share one server, since it takes long to start.
func TestOnAKubernetesAPIServer(t *testing.T) {
	t.Parallel()
	server := startAPIServer(t)
	for name, test := range map[string]func(*testing.T, apiServer){
		"every feature can be turned on and off":        everyFeatureCanBeTurnedOnAndOff,
		"a change restarts only what reads it":          aChangeRestartsOnlyWhatReadsIt,
		"upgrades leave the number to the autoscaler":   upgradesLeaveTheNumberToTheAutoscaler,
		"the commands run a job on a shared volume":     theCommandsRunAJobOnASharedVolume,
		"the commands run an application, all over TLS": theCommandsRunAnApplicationOverTLS,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server)
		})
	}
}

func requireEqual[Value any](t *testing.T, what string, got, want Value) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func everyFeatureCanBeTurnedOnAndOff(t *testing.T, server apiServer) {
	r := newRelease(t, server, strings.Repeat("n", 53)) // The longest that Helm takes.
	requireText(t, r.apply(least), "port-forward", "export NEAP_TOKEN=", "neap submit")
	requireSoundPods(r)

	requireText(t, r.apply(everything), "https://neap.example", "get secret connections", "job.from")
	requireSoundPods(r)
	requireEqual(t, "the masters' image", r.pod("jobmaster").Containers[0].Image, "registry.example/neap:2")
	requireEqual(t, "the taskmanagers' image", r.pod("taskmanager").Containers[0].Image, "registry.example/own-neap:2")
	requireEqual(t, "the masters' nodes", r.pod("jobmaster").NodeSelector, map[string]string{"kubernetes.io/os": "linux"})
	requireEqual(t, "the taskmanagers' nodes", r.pod("taskmanager").NodeSelector, map[string]string{"kubernetes.io/os": "linux", "pool": "workers"})
	requireEqual(t, "who may connect", peers(r), map[string][]string{
		"dispatcher": {"monitoring"}, "jobmaster": {"monitoring"},
		"rest-gateway": {"monitoring", "ingress", "keda"}, "taskmanager": {"monitoring", "taskmanager"},
	})

	// A pod that is not restricted is refused, so the others' admission means something.
	r.apply(least, "--set=allPods.securityContext=null,networkPolicy.enabled=true")
	requireText(t, fmt.Sprint(r.admit("taskmanager")), "violates PodSecurity")
	requireEqual(t, "who may connect", peers(r), map[string][]string{
		"dispatcher": nil, "jobmaster": nil, "rest-gateway": nil, "taskmanager": {"taskmanager"},
	})
	requireEqual(t, "the ScaledObjects left", len(list[scaledObjectSpec](r, "apis/keda.sh/v1alpha1", "scaledobjects")), 0)
}

func requireSoundPods(r release) {
	t := r.t
	var budgeted []string
	for _, budget := range list[struct{ Selector selector }](r, "apis/policy/v1", "poddisruptionbudgets") {
		budgeted = append(budgeted, r.selected(budget.Spec.Selector.MatchLabels)...)
	}
	requireEqual(t, "the services with a disruption budget", budgeted, services)
	api := only[struct{ Selector map[string]string }](r, "api/v1", "services")
	requireEqual(t, "what the Service selects", r.selected(api.Spec.Selector), []string{"rest-gateway"})

	for _, service := range services {
		harness.Must(t, r.admit(service))
		pod := r.pod(service)
		spread := pod.TopologySpreadConstraints[0]
		requireEqual(t, service+"'s replicas", r.deployment(service).Spec.Replicas, 2)
		requireEqual(t, service+"'s service links", pod.EnableServiceLinks, new(false))
		requireEqual(t, service+"'s spread", append(r.selected(spread.LabelSelector.MatchLabels), spread.TopologyKey), []string{service, "kubernetes.io/hostname"})
		requireEqual(t, service+"'s liveness", pod.Containers[0].LivenessProbe.HTTPGet.Path, "/healthz")
		requireEqual(t, service+"'s readiness", pod.Containers[0].ReadinessProbe.HTTPGet.Path, "/readyz")
	}

	worker := r.pod("taskmanager")
	drain, err := time.ParseDuration(flagValue(worker.Containers[0].Args, "--drain-timeout"))
	harness.Must(t, err)
	if grace := time.Duration(worker.TerminationGracePeriodSeconds) * time.Second; grace <= drain {
		t.Fatalf("a taskmanager is killed after %s, and may drain for %s", grace, drain)
	}
}

func flagValue(args []string, flag string) string {
	for _, arg := range slices.Backward(args) {
		if value, found := strings.CutPrefix(arg, flag+"="); found {
			return value
		}
	}
	return ""
}

// peers lists, for each service that a policy covers, the namespaces and services that may reach its port.
func peers(r release) map[string][]string {
	allowed := map[string][]string{}
	for _, policy := range list[networkPolicySpec](r, "apis/networking.k8s.io/v1", "networkpolicies") {
		service := strings.Join(r.selected(policy.Spec.PodSelector.MatchLabels), " and ")
		allowed[service] = nil
		for _, rule := range policy.Spec.Ingress {
			requireEqual(r.t, service+"'s open port", rule.Ports[0].Port, r.pod(service).Containers[0].Ports[0].ContainerPort)
			if len(rule.From) == 0 {
				allowed[service] = append(allowed[service], "everyone")
			}
			for _, peer := range rule.From {
				if namespace := peer.NamespaceSelector.MatchLabels["kubernetes.io/metadata.name"]; namespace != "" {
					allowed[service] = append(allowed[service], namespace)
				} else {
					allowed[service] = append(allowed[service], r.selected(peer.PodSelector.MatchLabels)...)
				}
			}
		}
	}
	return allowed
}

func aChangeRestartsOnlyWhatReadsIt(t *testing.T, server apiServer) {
	r := newRelease(t, server, "restarts")
	r.apply(least, "--set-file=job.file=testdata/cars.yaml")
	for _, change := range []struct {
		value    string
		restarts []string
	}{
		{"job.file=vertices: changed", []string{"dispatcher"}},
		{"job.artifacts.table=changed", []string{"dispatcher"}},
		{"secrets.values.DB=changed", []string{"taskmanager"}},
		{"postgres.url=postgres://changed.example", []string{"dispatcher", "jobmaster", "rest-gateway"}},
		{"api.token=changed", services},
	} {
		requireEqual(t, "what "+change.value+" restarts", r.changedBy("--set="+change.value), change.restarts)
	}
}

func upgradesLeaveTheNumberToTheAutoscaler(t *testing.T, server apiServer) {
	r := newRelease(t, server, "scaled")
	requireReplicas := func(when string, want int) {
		t.Helper()
		requireEqual(t, "the taskmanagers "+when, r.deployment("taskmanager").Spec.Replicas, want)
	}
	r.apply(least, "--set=taskmanager.replicas=4")

	const autoscaled = "--set=autoscaling.kind=hpa,podMonitor.enabled=true"
	r.apply(least, autoscaled)
	requireReplicas("when the autoscaler is turned on", 4)
	r.apply(least, autoscaled, "--set=image.tag=v2")
	requireReplicas("before it has acted", 4)

	// An autoscaler writes to the same subresource as kubectl scale.
	target := only[scaledObjectSpec](r, "apis/autoscaling/v2", "horizontalpodautoscalers").Spec.ScaleTargetRef.Name
	scale := func(replicas string) {
		r.run("kubectl", "scale", "--namespace", r.namespace, "deployment/"+target, "--replicas", replicas)
	}
	scale("7")
	r.apply(least, autoscaled, "--set=image.tag=v3")
	requireReplicas("after an upgrade", 7)
	r.apply(least, autoscaled, "--set=image.tag=v4")
	scale("5")
	r.run("helm", "rollback", r.name, "--namespace", r.namespace)
	requireReplicas("after a rollback", 5)

	r.apply(least, "--force-conflicts")
	requireReplicas("when the autoscaler is turned off", 2)
}
