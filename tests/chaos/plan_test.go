package chaos

import (
	"fmt"
	"testing"

	"github.com/neap-stream/neap/tests/harness/compose"
)

func planOf(seed uint64) *plan {
	containers := map[string][]compose.Container{}
	for service, replicas := range map[string]int{"postgres": 1, "nats": 1, "rest-gateway": 2, "dispatcher": 2, "jobmaster": 2, taskManager: mostTaskManagers} {
		for replica := range replicas {
			containers[service] = append(containers[service], compose.Container{Name: fmt.Sprint(service, "-", replica+1), Service: service})
		}
	}
	return newPlan(seed, containers)
}

func TestAHundredFaultsBringEveryKindToEveryService(t *testing.T) {
	for seed := range uint64(50) {
		p, twin, met := planOf(seed), planOf(seed), map[card]bool{}
		for faults := 0; faults < 100; {
			round := p.nextRound()
			if again := twin.nextRound(); fmt.Sprint(round) != fmt.Sprint(again) {
				t.Fatalf("seed %d gave %v, and then %v", seed, round, again)
			}
			if len(p.running()[taskManager]) == 0 {
				t.Fatalf("with seed %d, %v leaves no taskmanager", seed, round)
			}
			for _, f := range round {
				met[card{f.kind, f.target.Service}] = true
			}
			faults += len(round)
		}
		if want := 4*len(services) + 2; len(met) != want {
			t.Errorf("seed %d has %d of the %d faults: %v", seed, len(met), want, met)
		}
	}
}
