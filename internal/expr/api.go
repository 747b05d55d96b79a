package expr

import "github.com/neap-stream/neap/internal/batch"

// Table is a stream that a clause can read. Name is empty unless the clause may write name.column.
type Table struct {
	Name   string
	Schema batch.Schema
}

// Scope lists the tables of a clause. Their columns are numbered in one run.
type Scope []Table

// Item is a named expression of a select clause.
type Item struct {
	Name Name
	Expr *Expr
}

// Order is one term of an order-by clause.
type Order struct {
	Expr                   *Expr
	Descending, NullsFirst bool
}

// Aggregator is an aggregate function.
type Aggregator string

// The aggregate functions. Each skips NULLs.
const (
	Count      Aggregator = "COUNT"
	Sum        Aggregator = "SUM"
	Min        Aggregator = "MIN"
	Max        Aggregator = "MAX"
	Avg        Aggregator = "AVG"
	FirstValue Aggregator = "FIRST_VALUE"
	LastValue  Aggregator = "LAST_VALUE"
)

// Call is one use of an aggregate function.
type Call struct {
	Function Aggregator
	Distinct bool
	// Argument reads the input, and is NULL where a FILTER is not true. It is nil for a bare COUNT(*).
	Argument *Expr
	Type     batch.Type
}

// Aggregation is a select clause, split into its aggregate calls and what is computed from their results.
type Aggregation struct {
	Calls  []Call
	Select []Item
}

// Failure says why an expression has no value in one row.
type Failure struct {
	Row int
	Err error
}
