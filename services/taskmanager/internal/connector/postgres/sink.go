// Package postgres writes rows to a table, appended or upserted by key.
//
// Rows wait in checkpoints as lines of COPY text, which do not depend on the table's types.
// Four rules make their delivery exact, and keep it from hanging:
//
//  1. A transaction first locks its lane's row in the progress table, and then writes the
//     records after that row's mark and moves the mark. Whoever else delivers them waits, and finds them done.
//  2. A transaction has a time limit, and takes only as many records as the server has shown that it can write within it.
//  3. A transaction that has outlived its limit is ended by whoever it blocks.
//  4. Nothing is kept in a session, so a pooler may give each transaction another.
package postgres

import (
	"context"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

// NewSink does not wait for the server. Its error is permanent.
func NewSink(vertex *plan.Vertex, attempt connector.Attempt, env *connector.Env) (connector.Sink, error) {
	config, err := configure(vertex.Sink.Postgres, env.Secrets)
	if err != nil {
		return nil, err
	}
	to := &destination{vertex: vertex, env: env, server: newServer(config)}
	return outbox.NewSink(to, vertex.Sink.Delivery, attempt, env), nil
}

// destination is an [outbox.Destination].
type destination struct {
	vertex *plan.Vertex
	env    *connector.Env
	server *server

	// target is what the latest Check that succeeded has found.
	target atomic.Pointer[target]
}

func (d *destination) Check(ctx context.Context) error {
	var found *target
	err := d.server.transact(ctx, func(ctx context.Context, conn *pgx.Conn) (err error) {
		found, err = inspect(ctx, conn, d.vertex, d.server.name)
		return err
	})
	if err == nil {
		d.target.Store(found)
	}
	return d.server.explain(err, "check table "+d.vertex.Sink.Postgres.Table, "correct that and start the job again")
}

func (d *destination) Encode(into *outbox.Records, rows *batch.Batch) error {
	refusal := d.target.Load().admit(rows)
	// Since the last look, the table may have gained a wider column or an enum another label.
	if refusal != nil && d.Check(d.env.Halt) == nil {
		refusal = d.target.Load().admit(rows)
	}
	if refusal != nil {
		return refusal
	}
	var record []byte
	for row := range rows.Len() {
		record = appendRecord(record[:0], rows.Columns, row)
		into.Add(record)
	}
	return nil
}

func (d *destination) Deliver(ctx context.Context, parcel outbox.Parcel) error {
	to := d.target.Load()
	for delivered := 0; delivered < len(parcel.Records); {
		err := d.server.write(ctx, func(ctx context.Context, conn *pgx.Conn) (piece [][]byte, err error) {
			mark, err := to.progress.lock(ctx, conn, parcel.Lane)
			if err != nil {
				return nil, err
			}
			if delivered, err = parcel.Delivered(mark, "table "+to.progress.name); err != nil || delivered == len(parcel.Records) {
				return nil, err
			}
			piece = d.server.pace.piece(parcel.Records[delivered:])
			delivered += len(piece)
			if err := to.statement.run(ctx, conn, piece); err != nil {
				return piece, err
			}
			return piece, to.progress.move(ctx, conn, parcel.Lane, parcel.After(delivered))
		})
		if err != nil {
			return d.writeFailed(ctx, err, "the rows are kept in the last checkpoint, so change the table and resume --from the job's "+
				"checkpoint folder, or add --drop-state "+d.vertex.ID+" to go on without them")
		}
	}
	return nil
}

func (d *destination) Send(ctx context.Context, records [][]byte) (sent int, _ error) {
	for sent < len(records) {
		piece := d.server.pace.piece(records[sent:])
		err := d.server.write(ctx, func(ctx context.Context, conn *pgx.Conn) ([][]byte, error) {
			return piece, d.target.Load().statement.run(ctx, conn, piece)
		})
		if err != nil {
			return sent, d.writeFailed(ctx, err, "change the table, or the job so that it leaves out such rows, and resume --from the job's checkpoint folder")
		}
		sent += len(piece)
	}
	return sent, nil
}

// writeFailed clears the way for the next try, if it can, and explains err.
func (d *destination) writeFailed(ctx context.Context, err error, remedy string) error {
	to := d.target.Load()
	if codeOf(err) == lockNotAvailable {
		if err := d.server.endOverdue(ctx, to.name, to.progress.name); err != nil && ctx.Err() == nil {
			d.env.Warn("cannot end the transactions that a lost taskmanager may have left open in Postgres", err)
		}
	}
	return d.server.explain(err, "write to table "+to.name, remedy)
}

func (d *destination) Close() error {
	d.server.disconnect()
	return nil
}
