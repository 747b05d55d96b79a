package expr

import (
	"fmt"
	"slices"
	"strings"
)

// checker parses and type-checks the expressions of one clause. It leaves at the first mistake
// by panicking with an [*Error], which [checkClause] recovers.
type checker struct {
	parser
	scope Scope
	// grouping is nil unless the clause may call aggregate functions.
	grouping *grouping
	// nesting counts the expressions that are being read, and size the nodes of those that are complete.
	nesting, size int
}

// reject reports a mistake in the clause. It does not return.
func reject(offset int, format string, args ...any) { panic(errorAt(offset, format, args...)) }

// must reports the [*Error] of a parser's method.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// checkClause reads a whole clause, after which only what is described may follow.
func checkClause[T any](clause string, scope Scope, follows string, read func(*checker) T) (result T, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			err = cause
		default:
			panic(cause)
		}
	}()
	p := &checker{parser: parser{must(lex(clause))}, scope: scope}
	whole := read(p)
	if p.peek().kind != endToken {
		return result, p.expected(follows)
	}
	return whole, nil
}

func requireSize(offset, size int) {
	if size > maxSize {
		reject(offset, "this clause is too large, at over %d operations; spread it over several vertices", maxSize)
	}
}

func requireDepth(offset, depth int) {
	if depth > maxDepth {
		reject(offset, "this expression is more than %d operations deep; compute a part of it in an earlier vertex", maxDepth)
	}
}

// bounded returns an expression, and rejects one that has grown too much.
func bounded(e *Expr) *Expr {
	requireSize(e.offset, e.size)
	requireDepth(e.offset, e.depth)
	return e
}

// nested runs a rule of the grammar that may come back to itself.
func (p *checker) nested(read func() *Expr) *Expr {
	p.nesting++
	requireDepth(p.peek().offset, p.nesting)
	e := bounded(read())
	p.nesting--
	return e
}

// complete counts an expression that is to become a column.
func (p *checker) complete(e *Expr) *Expr {
	p.size += e.size
	requireSize(e.offset, p.size)
	return storable(e)
}

func (p *checker) require(text string) {
	if !p.accept(text) {
		panic(p.expected(fmt.Sprintf("%q", text)))
	}
}

// acceptOneOf returns the keyword or symbol that it has passed, or nothing.
func (p *checker) acceptOneOf(texts ...string) string {
	if i := slices.IndexFunc(texts, p.accept); i >= 0 {
		return texts[i]
	}
	return ""
}

// afterOperand lists the words that may follow an operand and cannot start one.
var afterOperand = strings.Fields("AND OR IS IN LIKE BETWEEN ESCAPE AS THEN ELSE END FROM FOR TO PLACING ASC DESC NULLS")

// atKeyword reports whether the next word is a keyword that starts an operand, and not a column of that name.
func (p *checker) atKeyword(word string) bool {
	if !p.at(word) {
		return false
	}
	next := p.after(1)
	if next.at("NOT") {
		next = p.after(2)
	}
	ends := next.peek().kind == endToken || next.peek().kind == symbolToken && !next.at("(") || slices.ContainsFunc(afterOperand, next.at)
	return !ends || !p.knows(p.peek().text)
}

func (p *checker) acceptKeyword(word string) bool { return p.atKeyword(word) && p.accept(word) }
