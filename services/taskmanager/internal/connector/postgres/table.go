package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// table is what the system catalogs say about one, and about the role's rights to it. Names are as SQL writes them.
type table struct {
	// name includes the schema.
	name, schema string
	role         string
	// ordinary is false for a view, a foreign table and the like.
	ordinary    bool
	rowSecurity bool
	columns     []*column
	indexes     []uniqueIndex
}

// column is a row of columnsSQL. Its type is described by what lies beneath any domains.
type column struct {
	Name, Quoted string
	// Declared is the type as the table's definition has it.
	Declared string
	Type     string
	// Modifier holds the type's length, precision or scale, or -1.
	Modifier  int32
	ArrayType uint32
	// Labels is nil unless the type is an enum.
	Labels []string
	// Collate is the clause of a collation under which different texts may be equal, or "".
	Collate                         string
	NotNull, HasDefault, Generated  bool
	MayInsert, MayUpdate, MaySelect bool
	// ForbiddenSequence names one that the default draws from and the role may not use, or is "".
	ForbiddenSequence string
}

// uniqueIndex is a row of indexesSQL.
type uniqueIndex struct {
	Name                      string
	Columns                   []string
	Deferrable, NullsAreEqual bool
}

const tableSQL = `
SELECT format('%I.%I', n.nspname, c.relname), quote_ident(n.nspname), quote_ident(current_user), c.relkind IN ('r', 'p'), row_security_active(c.oid)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = to_regclass($1)`

const columnsSQL = `
WITH RECURSIVE layers (attnum, type, modifier, not_null, has_default) AS (
    SELECT attnum, atttypid, atttypmod, attnotnull, atthasdef OR attidentity <> ''
    FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
  UNION ALL
    SELECT attnum, typbasetype, typtypmod, not_null OR typnotnull, has_default OR typdefault IS NOT NULL
    FROM layers JOIN pg_type ON pg_type.oid = type WHERE typtype = 'd'
)
SELECT a.attname::text, quote_ident(a.attname), format_type(a.atttypid, a.atttypmod), t.typname::text, l.modifier, t.typarray,
  CASE WHEN t.typtype = 'e' THEN ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) END,
  COALESCE((SELECT format(' COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation
            WHERE oid = a.attcollation AND NOT collisdeterministic), ''),
  l.not_null, l.has_default, a.attgenerated <> '' OR a.attidentity = 'a',
  has_column_privilege(a.attrelid, a.attnum, 'INSERT'), has_column_privilege(a.attrelid, a.attnum, 'UPDATE'),
  has_column_privilege(a.attrelid, a.attnum, 'SELECT'),
  COALESCE((SELECT min(s.oid::regclass::text) FROM pg_attrdef d
            JOIN pg_depend p ON p.classid = 'pg_attrdef'::regclass AND p.objid = d.oid AND p.refclassid = 'pg_class'::regclass
            JOIN pg_class s ON s.oid = p.refobjid
            WHERE d.adrelid = a.attrelid AND d.adnum = a.attnum
              AND CASE WHEN s.relkind = 'S' THEN NOT has_sequence_privilege(s.oid, 'USAGE, UPDATE') END), '')
FROM layers l JOIN pg_type t ON t.oid = l.type AND t.typtype <> 'd'
JOIN pg_attribute a ON a.attrelid = to_regclass($1) AND a.attnum = l.attnum
ORDER BY a.attnum`

// indexesSQL lists those that ON CONFLICT finds by their columns. It reads through JSON a field that came with Postgres 15.
const indexesSQL = `
SELECT indexrelid::regclass::text,
  ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])),
  NOT indimmediate, COALESCE((to_jsonb(i) ->> 'indnullsnotdistinct')::boolean, false)
FROM pg_index i WHERE indrelid = to_regclass($1) AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL`

const tableNamesSQL = `
SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')
ORDER BY 1 LIMIT 10000`

// readTable returns nil if there is none of that name.
func readTable(ctx context.Context, conn *pgx.Conn, name string) (*table, error) {
	var t table
	err := conn.QueryRow(ctx, tableSQL, name).Scan(&t.name, &t.schema, &t.role, &t.ordinary, &t.rowSecurity)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	if err == nil {
		rows, _ := conn.Query(ctx, columnsSQL, t.name) // The rows repeat the error.
		t.columns, err = pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[column])
	}
	if err == nil {
		rows, _ := conn.Query(ctx, indexesSQL, t.name)
		t.indexes, err = pgx.CollectRows(rows, pgx.RowToStructByPos[uniqueIndex])
	}
	return &t, err
}

func readTableNames(ctx context.Context, conn *pgx.Conn) ([]string, error) {
	rows, _ := conn.Query(ctx, tableNamesSQL)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
