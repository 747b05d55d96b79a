// Package catalog picks the operator that a vertex names.
package catalog

import (
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/aggregate"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/dedupe"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/join"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/lookup"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/process"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/window"
)

// Library is what a taskmanager lends to the operators and connectors of all its jobs.
type Library struct {
	Functions []sdk.Registration
	// Tables may be nil, for a cache that the whole process shares.
	Tables *lookup.Cache
}

// New returns the operator of a vertex that is neither a source nor a sink. It may wait for a disk.
// If the operator is an io.Closer, its task closes it.
func (l Library) New(setup operator.Setup) (operator.Operator, error) {
	switch vertex := setup.Vertex; {
	case vertex.Window != nil:
		return window.New(setup), nil
	case vertex.Aggregate != nil:
		return aggregate.New(setup), nil
	case vertex.Dedupe != nil:
		return dedupe.New(setup), nil
	case vertex.Join != nil:
		return join.New(setup), nil
	case vertex.Lookup != nil:
		return lookup.New(setup, l.Tables)
	case vertex.Process != nil:
		return process.New(setup, l.Functions)
	}
	return newTransform(setup), nil
}

// Preload does ahead whatever New would wait for, and keeps the result until release is called.
func (l Library) Preload(vertex *plan.Vertex) (release func(), err error) {
	if vertex.Lookup != nil {
		return lookup.Preload(vertex.Lookup, l.Tables)
	}
	return func() {}, nil
}

func newTransform(setup operator.Setup) operator.Operator {
	vertex, first := setup.Vertex, setup.Next
	if vertex.Transform.Select != nil {
		first = operator.Project(vertex.Input, vertex.Transform.Select, setup.Sides, first)
	}
	if vertex.Transform.Where != nil {
		first = operator.Filter(vertex.Input, vertex.Transform.Where, setup.Sides, first)
	}
	return first
}
