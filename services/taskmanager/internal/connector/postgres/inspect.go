package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/suggest"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// inspect returns the vertex's target, or a permanent error that lists all that is wrong with it.
// It creates the progress table if that is needed, and if nothing is wrong.
func inspect(ctx context.Context, conn *pgx.Conn, vertex *plan.Vertex, place string) (*target, error) {
	spec := vertex.Sink.Postgres
	found, err := readTable(ctx, conn, spec.Table)
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		names, err := readTableNames(ctx, conn)
		if err != nil {
			return nil, err
		}
		return nil, connector.Permanent(fmt.Errorf("%s has no table %s; %s %s", place, spec.Table, hintAtTable(spec.Table, names), createTableSQL(vertex)))
	case !found.ordinary:
		return nil, connector.Permanent(fmt.Errorf("%s in %s is not an ordinary or a partitioned table; name one that is", found.name, place))
	}
	to, problems := match(found, vertex.Input, vertex.Addressing.Key)
	if to.progress, err = locateProgress(ctx, conn, spec.ProgressTable, found); err != nil {
		return nil, err
	}
	if vertex.Sink.Delivery == jobspec.ExactlyOnce {
		more, err := to.progress.ensure(ctx, conn, found.role, len(problems) == 0)
		if err != nil {
			return nil, err
		}
		problems = append(problems, more...)
	}
	if len(problems) > 0 {
		return nil, connector.Permanent(fmt.Errorf("table %s in %s cannot take the job's rows:\n  - %s", found.name, place, strings.Join(problems, "\n  - ")))
	}
	return to, nil
}

// hintAtTable looks in every schema, and overlooks quotes.
func hintAtTable(wanted string, names []string) string {
	bare := func(name string) string { return strings.Trim(name[strings.LastIndexByte(name, '.')+1:], `"`) }
	var bareNames []string
	for _, name := range names {
		bareNames = append(bareNames, bare(name))
	}
	if near, ok := suggest.Closest(bare(wanted), bareNames); ok {
		return fmt.Sprintf("did you mean %s? If not, create it:", names[slices.Index(bareNames, near)])
	}
	return "create it:"
}

func createTableSQL(vertex *plan.Vertex) string {
	var parts, key []string
	for _, field := range vertex.Input {
		parts = append(parts, quoteNew(field)+" "+naturalType(field.Type))
	}
	for _, i := range vertex.Addressing.Key {
		key = append(key, quoteNew(vertex.Input[i]))
	}
	if len(key) > 0 {
		parts = append(parts, "PRIMARY KEY ("+list(key)+")")
	}
	return fmt.Sprintf("CREATE TABLE %s (%s)", vertex.Sink.Postgres.Table, list(parts))
}

// quoteNew names a column that is yet to be created. It always quotes, since the name may be a reserved word.
func quoteNew(field batch.Field) string { return pgx.Identifier{field.Name}.Sanitize() }
