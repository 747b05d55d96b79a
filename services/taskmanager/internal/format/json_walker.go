package format

import "github.com/neap-stream/neap/internal/batch"

// jsonWalker makes a row of a record in one pass, and expects each member where the record before had it.
//
// It is a shortcut that explains nothing. It takes only records of which the general decoder would make the same row,
// and gives up on the others: those with any fault, a needed member that repeats, or very deep nesting.
//
// A column whose member is absent is left short, and gets its NULLs in bulk: before its next value, or from finish.
type jsonWalker struct {
	decoder *jsonDecoder
	blanks  blanks
	root    *target
	// targets has one for each node of the paths, by its id.
	targets []target
	leads   int
	// eventTime is the target that no record may lack. It is the root if there is no event time.
	eventTime *target
	// record numbers the current one, which is to be that row of the columns.
	record  uint64
	row     int
	columns []batch.Column
}

// target is what the walker knows of a node of the paths.
type target struct {
	node *pathNode
	// fields read the node's value.
	fields []*field
	// If one field reads the node and no path goes through it, kind and column are that field's.
	kind   batch.Kind
	column int
	// seenIn is the last record that had the node. Its fields' columns are complete up to there.
	seenIn uint64
	// opener is the bracket that the paths through the node call for, or zero if they disagree or there are none.
	opener byte
	leads  map[string]*lead
	// opening comes before an object's first lead, and passing stands for one that is not remembered.
	opening, passing lead
}

func newJSONWalker(d *jsonDecoder, between blanks) *jsonWalker {
	w := &jsonWalker{decoder: d, blanks: between, targets: make([]target, 1+len(d.below))}
	for id, n := range append([]*pathNode{d.root}, d.below...) {
		t := &w.targets[id]
		switch n.id, t.node = id, n; {
		case len(n.members) > 0 && len(n.elements) == 0, len(n.children) == 0 && n == d.root:
			t.opener, t.leads = '{', map[string]*lead{}
		case len(n.members) == 0 && len(n.elements) > 0:
			t.opener = '['
		}
	}
	w.root = w.targetOf(d.root)
	w.eventTime = w.root
	for i, n := range d.nodeOf {
		t, f := w.targetOf(n), &d.fields[i]
		if f.isEventTime {
			w.eventTime = t
		}
		if t.fields, t.kind = append(t.fields, f), 0; len(t.fields) == 1 && len(n.children) == 0 {
			t.kind, t.column = f.Type.Kind, f.column
		}
	}
	return w
}

func (w *jsonWalker) targetOf(n *pathNode) *target {
	if n == nil {
		return nil
	}
	return &w.targets[n.id]
}

// appendRow makes a row of the object at a place in padded text, and returns the place after it.
// Whatever comes of a run of calls, finish must follow it.
func (w *jsonWalker) appendRow(into *batch.Batch, row int, text []byte, at int) int {
	if text[at] != '{' || w.root.opener != '{' || len(w.root.fields) > 0 {
		return unusual
	}
	w.record, w.row, w.columns = w.record+1, row, into.Columns
	w.root.seenIn = w.record
	if at = w.walkObject(w.root, text, at); w.eventTime.seenIn != w.record {
		return unusual
	}
	return at
}

// finish leaves every field's column with so many rows.
func (w *jsonWalker) finish(into *batch.Batch, rows int) {
	for i := range w.decoder.fields {
		if c := &into.Columns[w.decoder.fields[i].column]; c.Len() < rows {
			c.PadWithNulls(rows)
		} else if c.Len() > rows {
			c.Truncate(rows)
		}
	}
}

func (w *jsonWalker) walkObject(object *target, text []byte, at int) int {
	for l := &object.opening; ; {
		if next := l.next; next != nil && next.startsLike(text, at) && next.endsLike(text, at) {
			l, at = next, at+len(next.text)
		} else if text[at] == '}' {
			return at + 1
		} else if l, at = w.findLead(object, l, text, at); l == nil {
			return at
		}
		if l.target == nil && text[at] == '"' { // The most common value to pass over is worth a shorter way.
			at, _ = skipStringFrom(text, at+1)
		} else {
			at = w.takeValue(l.target, text, at)
		}
		if at == unusual {
			return unusual
		}
	}
}

func (w *jsonWalker) walkArray(array *target, text []byte, at int) int {
	if at = w.blanks.skip(text, at+1); text[at] == ']' {
		return at + 1
	}
	for i := 0; ; i++ {
		if at = w.takeValue(w.targetOf(array.node.elements[i]), text, at); at == unusual {
			return unusual
		}
		if at = w.blanks.skip(text, at); text[at] == ']' {
			return at + 1
		} else if text[at] != ',' {
			return unusual
		}
		at = w.blanks.skip(text, at+1)
	}
}

// takeValue converts the common forms of each type as it finds their end. It passes over the value if t is nil.
func (w *jsonWalker) takeValue(t *target, text []byte, at int) int {
	if t == nil {
		return w.blanks.skipValue(text, at, 0)
	}
	if t.seenIn != w.record-1 {
		if t.seenIn == w.record {
			return unusual
		}
		for _, f := range t.fields {
			w.columns[f.column].PadWithNulls(w.row)
		}
	}
	t.seenIn = w.record
	to, end := &w.columns[t.column], unusual
	switch quoted := text[at] == '"'; {
	case t.kind == batch.BigInt:
		var value int64
		if value, end = scanInteger(text, at); end != unusual {
			to.AppendInt(value)
		}
	case t.kind == batch.String && quoted:
		end = takeString(to, text, at)
	case t.kind == batch.Timestamp && quoted:
		end = takeTimeText(to, &t.fields[0].times, text, at)
	case t.kind == batch.Timestamp:
		end = takeEpoch(to, &t.fields[0].times, text, at)
	case t.kind == batch.Double:
		end = takeDouble(to, text, at)
	case t.kind == batch.Decimal:
		end = takeDecimal(to, text, at)
	case t.kind == batch.Boolean:
		end = takeBoolean(to, text, at)
	}
	if end == unusual {
		return w.takeAnyValue(t, text, at)
	}
	return end
}

// takeAnyValue finds the value's end, and leaves its conversion to the general decoder.
func (w *jsonWalker) takeAnyValue(t *target, text []byte, at int) (end int) {
	switch first := text[at]; {
	case first == 'n', len(t.node.children) == 0:
		end = w.blanks.skipValue(text, at, 0)
	case first == '{' && t.opener == first:
		end = w.walkObject(t, text, at)
	case first == '[' && t.opener == first:
		end = w.walkArray(t, text, at)
	default:
		return unusual
	}
	if end == unusual || text[end] == 0 { // A number that meets the padding is cut short, and not worth an error.
		return unusual
	}
	for _, f := range t.fields {
		var err error
		if to := &w.columns[f.column]; text[at] == 'n' {
			err = f.appendNull(to)
		} else {
			err = w.decoder.appendValue(f, to, text[at:end], text[at:end])
		}
		if err != nil {
			return unusual
		}
	}
	return end
}
