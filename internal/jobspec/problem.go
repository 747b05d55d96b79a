package jobspec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxProblems is the most problems that one error lists.
const maxProblems = 50

// Problem is one mistake in a job.
type Problem struct {
	File string
	// Line and Column count from 1, in characters. They are zero if the mistake is not in a document.
	Line, Column int
	// Path names the field, as in `vertex "top": window.max-by`. It is empty for the job as a whole.
	Path    string
	Message string
}

func (p Problem) String() string {
	place := p.File
	switch {
	case p.Line > 0 && p.File != "":
		place = fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
	case p.Line > 0:
		place = fmt.Sprintf("line %d, column %d", p.Line, p.Column)
	}
	return joinNonEmpty(": ", place, p.Path, p.Message)
}

// Problems is the error for a bad job. It is never empty.
type Problems []Problem //nolint:errname // It is a list first; callers range over it.

// Error returns one line per problem.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Add records a problem, unless the list is full or has it already by way of an alias.
func (ps *Problems) Add(p Problem) {
	repeated := p.Line > 0 && slices.ContainsFunc(*ps, func(q Problem) bool {
		return q.Line == p.Line && q.Column == p.Column && q.Message == p.Message
	})
	if !repeated && !ps.Full() {
		*ps = append(*ps, p)
	}
}

// Full reports whether the list takes no more problems, so that describing one is wasted work.
func (ps Problems) Full() bool { return len(ps) >= maxProblems }

// Err returns the problems in document order, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	slices.SortStableFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return ps
}

// Place is a spot in one of a job's vertices.
type Place struct {
	// Vertex indexes Job.Vertices.
	Vertex int
	// Field is a path as the document spells it, such as "window.max-by". Empty means the vertex itself.
	Field string
	// Item indexes a field that is a list.
	Item int
	// Offset counts bytes into a clause.
	Offset int
}

// Problem describes a mistake at a place, with its line and column if the job came from [Parse].
func (j *Job) Problem(at Place, message string) Problem {
	where := vertexPath(j.Vertices[at.Vertex].ID, at.Vertex)
	where.field = at.Field
	if j.document == nil {
		return Problem{Path: where.String(), Message: message}
	}
	offset, hint := j.document.find(at)
	return j.document.problem(offset, where, joinNonEmpty("; ", message, hint))
}

// path names a field for a Problem. Its owner, if any, is a vertex or the command line.
type path struct{ owner, field string }

func vertexPath(id string, index int) path {
	if checkID(id) != nil {
		return path{owner: fmt.Sprintf("vertex %d", index+1)}
	}
	return path{owner: fmt.Sprintf("vertex %q", id)}
}

func (p path) child(name string) path { return path{p.owner, joinNonEmpty(".", p.field, name)} }

func (p path) String() string { return joinNonEmpty(": ", p.owner, p.field) }

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
