package format

const (
	// maxLeads and maxLeadSize bound what a decoder remembers of records whose names never repeat.
	maxLeads    = 512
	maxLeadSize = 96
)

// lead is the text between two values of an object, such as `, "price": `. That of the first member starts with the
// brace. Text that repeats a lead is known to be valid, and to name the same member.
type lead struct {
	// words is the start of the text, and masks says which of their bytes it fills.
	words, masks [2]uint64
	text         string
	// target is nil if no column needs the member.
	target *target
	// next is the lead that came after this one most lately, and former the one that did before that.
	next, former *lead
}

func newLead(text []byte, to *target) *lead {
	l := &lead{text: string(text), target: to}
	for i, c := range text[:min(len(text), 2*wordSize)] {
		l.words[i/wordSize] |= uint64(c) << (i % wordSize * 8)
		l.masks[i/wordSize] |= 0xff << (i % wordSize * 8)
	}
	return l
}

func (l *lead) startsLike(text []byte, at int) bool {
	return (wordAt(text, at)^l.words[0])&l.masks[0]|(wordAt(text, at+wordSize)^l.words[1])&l.masks[1] == 0
}

// endsLike completes startsLike. It also requires that no further blank precedes the value.
func (l *lead) endsLike(text []byte, at int) bool {
	end := at + len(l.text)
	return end < len(text) && text[end] > ' ' && (len(l.text) <= 2*wordSize || string(text[at:end]) == l.text)
}

// findLead reads the lead that follows another, where that is not the expected one. It returns the place of the
// value, or unusual. If the object ends instead, it returns no lead, and the place after the object.
func (w *jsonWalker) findLead(object *target, after *lead, text []byte, start int) (*lead, int) {
	if l := after.former; l != nil && l.startsLike(text, start) && l.endsLike(text, start) {
		after.next, after.former = l, after.next
		return l, start + len(l.text)
	}
	at := w.blanks.skip(text, start)
	switch isFirst := after == &object.opening; {
	case isFirst:
		if at = w.blanks.skip(text, at+1); text[at] == '}' {
			return nil, at + 1
		}
	case text[at] == '}':
		return nil, at + 1
	case text[at] == ',':
		at = w.blanks.skip(text, at+1)
	default:
		return nil, unusual
	}
	name, value, escaped := w.blanks.skipName(text, at)
	if value == unusual {
		return nil, unusual
	}
	l := object.leads[string(text[start:value])]
	if l == nil {
		if escaped {
			var err error
			if name, err = w.decoder.unescape(text[at : at+len(name)+2]); err != nil {
				return nil, unusual
			}
		}
		member := w.targetOf(object.node.members[string(name)])
		if w.leads == maxLeads || value-start > maxLeadSize {
			object.passing.target = member
			return &object.passing, value
		}
		l = newLead(text[start:value], member)
		object.leads[l.text] = l
		w.leads++
	}
	after.next, after.former = l, after.next
	return l, value
}
