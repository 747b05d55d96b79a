// Package catalog picks the connector that a vertex names.
package catalog

import (
	"fmt"
	"io"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/console"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/custom"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/discard"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/file"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/generator"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/jetstream"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/kafka"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/postgres"
)

// Source returns the input of a source vertex. If that is an io.Closer, the caller closes it.
func Source(vertex *plan.Vertex, env *connector.Env, functions []sdk.Registration) (connector.Source, error) {
	switch spec := vertex.Source; {
	case spec.File != nil:
		return file.NewSource(spec, vertex.Within), nil
	case spec.JetStream != nil:
		return jetstream.NewSource(vertex, env)
	case spec.Kafka != nil:
		return kafka.NewSource(vertex, env)
	case spec.Cars != nil:
		return generator.NewCars(spec.Cars), nil
	case spec.Sequence != nil:
		return generator.NewSequence(vertex), nil
	case spec.Custom != nil:
		return custom.NewSource(vertex, functions)
	}
	panic(fmt.Sprintf("the plan of source %q names no connector", vertex.ID))
}

// Sink returns the output of a sink vertex. If that is an io.Closer, the caller closes it.
// Stdout must be safe for concurrent use.
func Sink(vertex *plan.Vertex, attempt connector.Attempt, env *connector.Env, functions []sdk.Registration, stdout io.Writer) (connector.Sink, error) {
	switch spec := vertex.Sink; {
	case spec.File != nil:
		return file.NewSink(spec.File, vertex.Within, spec.Delivery, vertex.Input, attempt), nil
	case spec.JetStream != nil:
		return jetstream.NewSink(vertex, attempt, env)
	case spec.Kafka != nil:
		return kafka.NewSink(vertex, attempt, env)
	case spec.Postgres != nil:
		return postgres.NewSink(vertex, attempt, env)
	case spec.Print != nil:
		return console.NewSink(stdout, vertex.Input), nil
	case spec.Discard != nil:
		return discard.NewSink(), nil
	case spec.Custom != nil:
		return custom.NewSink(vertex, attempt, functions)
	}
	panic(fmt.Sprintf("the plan of sink %q names no connector", vertex.ID))
}
