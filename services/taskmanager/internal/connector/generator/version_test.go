package generator_test

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/generator"
)

func TestNewerPositionsAreRefusedByVersion(t *testing.T) {
	for split, source := range map[string]connector.Source{
		"car-1":      generator.NewCars(&jobspec.Cars{Count: 1}),
		"sequence-0": generator.NewSequence(sequenceVertex(t, "generator: {sequence: {}}")),
	} {
		_, err := source.Open(split, []byte("\x02another layout"), nil)
		if !connector.IsPermanent(err) || !strings.Contains(err.Error(), split+" has format version 2") {
			t.Errorf("%s: got %v", split, err)
		}
	}
}
