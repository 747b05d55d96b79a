package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/suggest"
)

// matcher pairs a job's columns with a table's, and collects what is wrong, each with its remedy.
type matcher struct {
	table *table
	input batch.Schema
	key   []int
	// filled has the table's column for each of the input's, or nil.
	filled   []*column
	problems []string
}

// match returns a target that lacks its progress table, and that is of no use if there are problems.
func match(t *table, input batch.Schema, key []int) (*target, []string) {
	m := &matcher{table: t, input: input, key: key}
	to := &target{name: t.name}
	for _, field := range input {
		to.gates = append(to.gates, m.pair(field))
	}
	m.checkUnfilled()
	m.checkPrivileges()
	if nullsAreEqual := m.checkKey(); !nullsAreEqual {
		for _, i := range key {
			to.gates[i].refusesNull = "it is part of upsert-key, and NULL equals no key"
		}
	}
	if len(m.problems) == 0 {
		to.statement = newStatement(t, m.filled, key)
	}
	return to, m.problems
}

func (m *matcher) report(problem string) { m.problems = append(m.problems, problem) }

func (m *matcher) pair(field batch.Field) gate {
	c := m.find(field.Name)
	taken := slices.Index(m.filled, c)
	m.filled = append(m.filled, c)
	switch {
	case c == nil:
		m.report(fmt.Sprintf("it has no column %q; %s ALTER TABLE %s ADD COLUMN %s %s",
			field.Name, m.hintAtColumn(field.Name), m.table.name, quoteNew(field), naturalType(field.Type)))
		return gate{}
	case taken >= 0:
		m.report(fmt.Sprintf("the job's columns %q and %q both go to column %s; rename one with AS", m.input[taken].Name, field.Name, c.Quoted))
	case c.Generated:
		m.report(fmt.Sprintf("column %s is GENERATED ALWAYS; leave it out of the job's select", c.Quoted))
	}
	admit, fits := fit(field.Type, c)
	if !fits {
		m.report(fmt.Sprintf("column %s is %s, which cannot hold a %s unchanged; CAST it in the job, or run ALTER TABLE %s ALTER COLUMN %[1]s TYPE %[5]s",
			c.Quoted, c.Declared, field.Type, m.table.name, naturalType(field.Type)))
	}
	g := gate{column: c, admit: admit}
	if c.NotNull {
		g.refusesNull = "the column is NOT NULL"
	}
	return g
}

// find takes the column of exactly that name, or else the only one that differs in letter case.
func (m *matcher) find(name string) *column {
	var alike []*column
	for _, c := range m.table.columns {
		if c.Name == name {
			return c
		}
		if strings.EqualFold(c.Name, name) {
			alike = append(alike, c)
		}
	}
	if len(alike) == 1 {
		return alike[0]
	}
	return nil
}

func (m *matcher) hintAtColumn(name string) string {
	var spare []string
	for _, c := range m.table.columns {
		if !slices.ContainsFunc(m.input, func(field batch.Field) bool { return m.find(field.Name) == c }) {
			spare = append(spare, c.Name)
		}
	}
	if near, ok := suggest.Closest(name, spare); ok {
		return fmt.Sprintf("did you mean %q? Rename it with AS in the job's select, or run", near)
	}
	return "leave it out of the job's select, or run"
}

func (m *matcher) checkUnfilled() {
	for _, c := range m.table.columns {
		switch {
		case slices.Contains(m.filled, c):
		case c.NotNull && !c.HasDefault:
			m.report(fmt.Sprintf("column %s is NOT NULL and has no default, and the job does not fill it; add it to the job's select, or give it a default", c.Quoted))
		case c.ForbiddenSequence != "":
			m.report(fmt.Sprintf("role %s may not use the sequence of column %s; run GRANT USAGE ON SEQUENCE %s TO %[1]s", m.table.role, c.Quoted, c.ForbiddenSequence))
		}
	}
}

func (m *matcher) checkPrivileges() {
	var lacking []string
	need := func(privilege string, granted bool) {
		if !granted && !slices.Contains(lacking, privilege) {
			lacking = append(lacking, privilege)
		}
	}
	for i, c := range m.filled {
		if c == nil {
			continue
		}
		need("INSERT", c.MayInsert)
		if len(m.key) > 0 {
			need("SELECT", c.MaySelect)
			need("UPDATE", c.MayUpdate || slices.Contains(m.key, i))
		}
	}
	if slices.Sort(lacking); len(lacking) > 0 {
		m.report(fmt.Sprintf("role %s lacks privileges; run GRANT %s ON %s TO %[1]s", m.table.role, list(lacking), m.table.name))
	}
}

// checkKey reports whether an index of the key takes two NULLs for equal.
func (m *matcher) checkKey() (nullsAreEqual bool) {
	var names, quoted []string
	for _, i := range m.key {
		if m.filled[i] == nil {
			return false
		}
		names, quoted = append(names, m.filled[i].Name), append(quoted, m.filled[i].Quoted)
	}
	slices.Sort(names)
	indexed := false
	for _, index := range m.table.indexes {
		if !slices.Equal(names, slices.Sorted(slices.Values(index.Columns))) {
			continue
		}
		indexed, nullsAreEqual = true, nullsAreEqual || index.NullsAreEqual
		if index.Deferrable {
			m.report(fmt.Sprintf("the constraint %s on upsert-key is DEFERRABLE, which Postgres cannot upsert by; create it again without that", index.Name))
		}
	}
	if len(m.key) > 0 && !indexed {
		m.report(fmt.Sprintf("upsert-key needs a primary key or a unique index on exactly its columns, with no WHERE; run CREATE UNIQUE INDEX ON %s (%s)",
			m.table.name, list(quoted)))
	}
	return nullsAreEqual
}
