package postgres

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// statement writes records to a table: by COPY, or else by an INSERT that takes an array for each column.
//
// Arrays stand in for a staging table, which would need the TEMPORARY privilege
// and leave dead rows in the system catalogs with every transaction.
type statement struct {
	sql string
	// arrayTypes has the type of each parameter. A COPY has none.
	arrayTypes []uint32
}

// newStatement takes the table's column for each of the job's, and the positions of the key among them.
func newStatement(into *table, columns []*column, key []int) statement {
	var names, arrays, fields, updates, keyNames, keyFields []string
	var types []uint32
	for i, c := range columns {
		names, types = append(names, c.Quoted), append(types, c.ArrayType)
		arrays, fields = append(arrays, fmt.Sprintf("unnest($%d)", i+1)), append(fields, fmt.Sprintf("c%d", i))
		if !slices.Contains(key, i) {
			updates = append(updates, c.Quoted+" = EXCLUDED."+c.Quoted)
		}
	}
	for _, i := range key {
		keyNames, keyFields = append(keyNames, columns[i].Quoted), append(keyFields, fields[i]+columns[i].Collate)
	}
	rows := fmt.Sprintf("%s FROM ROWS FROM (%s) WITH ORDINALITY AS piece (%[1]s, place)", list(fields), list(arrays))
	switch {
	case len(key) > 0:
		action := "NOTHING"
		if len(updates) > 0 {
			action = "UPDATE SET " + list(updates)
		}
		// One statement may change a row only once. Its order of keys also keeps subtasks from deadlocking.
		return statement{arrayTypes: types, sql: fmt.Sprintf(
			"INSERT INTO %s AS existing (%s) SELECT DISTINCT ON (%s) %s ORDER BY %[3]s, place DESC ON CONFLICT (%[5]s) DO %s",
			into.name, list(names), list(keyFields), rows, list(keyNames), action)}
	case into.rowSecurity: // COPY refuses such a table.
		return statement{arrayTypes: types, sql: fmt.Sprintf("INSERT INTO %s (%s) SELECT %s ORDER BY place", into.name, list(names), rows)}
	}
	return statement{sql: fmt.Sprintf("COPY %s (%s) FROM STDIN", into.name, list(names))}
}

func (s statement) run(ctx context.Context, conn *pgx.Conn, records [][]byte) (err error) {
	if s.arrayTypes == nil {
		_, err = conn.PgConn().CopyFrom(ctx, bytes.NewReader(bytes.Join(records, nil)), s.sql)
	} else {
		_, err = conn.PgConn().ExecParams(ctx, s.sql, arraysOf(records, len(s.arrayTypes)), s.arrayTypes, nil, nil).Close()
	}
	return err
}

func list(items []string) string { return strings.Join(items, ", ") }
