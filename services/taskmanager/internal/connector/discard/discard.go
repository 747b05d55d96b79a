// Package discard is the sink that drops every row.
package discard

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

type (
	sink   struct{}
	writer struct{}
)

// NewSink returns a sink that writes nothing, and so has nothing to commit.
func NewSink() connector.Sink { return sink{} }

func (sink) Recover([][]byte) error             { return nil }
func (sink) Open(int) (connector.Writer, error) { return writer{}, nil }
func (sink) Commit([][]byte) error              { return nil }

func (writer) Write(*batch.Batch) error              { return nil }
func (writer) Prepare() (*connector.Prepared, error) { return nil, nil }
func (writer) Close() error                          { return nil }
