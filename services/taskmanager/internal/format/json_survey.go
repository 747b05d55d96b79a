package format

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

const surveyedRecords = 100

// jsonSample is what the first records of a file are like.
type jsonSample struct {
	// first is the first record, and line its place.
	first   []byte
	line    int64
	objects int
	// members are the names in the objects at each node, and nests those of them that hold an object or an array.
	members, nests map[*pathNode][]string
	// wrapper is a member that holds an array of what look like records.
	wrapper string
}

// survey looks for what would make every record bad, or leave a column NULL in all of them.
func (d *jsonDecoder) survey() error {
	s := d.frames.scanner
	start := s.position()
	sample := jsonSample{members: map[*pathNode][]string{}, nests: map[*pathNode][]string{}}
	for records := 0; records < surveyedRecords && s.position().offset < surveyedSize; records++ {
		record, err := d.frames.next()
		if isIOError(err) {
			return err
		} else if err != nil { // Reading will come to it.
			break
		}
		if records == 0 {
			sample.first, sample.line = bytes.Clone(trimSpace(record)), s.line()
		}
		if record[0] == '{' {
			sample.add(record, d.root)
		}
		s.accept()
	}
	d.frames = jsonFrames{scanner: s}
	if err := sample.check(d.root); err != nil {
		return err
	}
	return s.seek(start)
}

// add takes from a record that is not valid JSON what comes before the fault.
func (s *jsonSample) add(record []byte, root *pathNode) {
	s.objects++
	s.walk(record, root, root)
}

// walk notes the members of a value, and of those inside it that a column's path enters.
func (s *jsonSample) walk(value []byte, node, root *pathNode) {
	if node == nil || len(node.children) == 0 {
		return
	}
	index := 0
	_ = jx.DecodeBytes(value).Arr(func(in *jx.Decoder) error {
		element, err := in.Raw()
		s.walk(element, node.elements[index], root)
		index++
		return err
	})
	_ = jx.DecodeBytes(value).ObjBytes(func(in *jx.Decoder, key []byte) error {
		name := string(key)
		s.members[node] = append(s.members[node], name)
		if kind := in.Next(); kind == jx.Object || kind == jx.Array {
			s.nests[node] = append(s.nests[node], name)
		}
		member, err := in.Raw()
		if err == nil && node == root && startsWithRecord(member, root) {
			s.wrapper = name
		}
		s.walk(member, node.members[name], root)
		return err
	})
}

func startsWithRecord(array []byte, root *pathNode) (found bool) {
	elements, isArray := bytes.CutPrefix(trimSpace(array), []byte{'['})
	if isArray {
		_ = jx.DecodeBytes(elements).ObjBytes(func(in *jx.Decoder, key []byte) error {
			found = found || root.members[string(key)] != nil
			return in.Skip()
		})
	}
	return found
}

func (s *jsonSample) check(root *pathNode) error {
	if s.line > 0 && s.objects == 0 {
		return fileErrorf(s.line, "%s is not a JSON object, nor is what follows; "+
			"write the records as objects, on a line each or in one array, or set format: csv if the file is CSV", excerpt(s.first))
	}
	if err := s.checkNames(root); err != nil {
		return err
	}
	if s.wrapper != "" && !slices.ContainsFunc(s.members[root], func(name string) bool { return root.members[name] != nil }) {
		return fileErrorf(s.line, "the records are inside the member %q; take them out of it, as jq -c '.%s[]' does", s.wrapper, s.wrapper)
	}
	return nil
}

// checkNames refuses a member that no record has, if one that they do have is plainly what was meant.
func (s *jsonSample) checkNames(parent *pathNode) error {
	seen := s.members[parent]
	for _, wanted := range parent.children {
		if wanted.step.IsIndex || slices.Contains(seen, wanted.step.Name) {
			if err := s.checkNames(wanted); err != nil {
				return err
			}
			continue
		}
		spelling := looseName(wanted.step.Name)
		for _, name := range seen {
			rest, starts := strings.CutPrefix(wanted.step.Name, name)
			switch {
			case parent.members[name] == nil && looseName(name) == spelling:
				return fileErrorf(s.line, "column %q reads the member %q, but the records spell it %q; names in JSON must match "+
					"exactly, so give the column FROM '%s'", wanted.column, wanted.step.Name, name, memberPath(parent.path, name)+wanted.below())
			case starts && slices.Contains(s.nests[parent], name) && strings.IndexAny(rest, ".[") == 0:
				return fileErrorf(s.line, "column %q reads one member named %q, which the records lack; "+
					"a path starts with $, so give the column FROM '%s'", wanted.column, wanted.step.Name, memberPath(parent.path, name)+rest)
			}
		}
	}
	return nil
}

// looseName is the same for user_id, userId and "User ID". A leading underscore counts, as _id is rarely id.
func looseName(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	words := strings.TrimLeft(name, "_")
	return name[:len(name)-len(words)] + wordSeparators.Replace(words)
}

var wordSeparators = strings.NewReplacer("_", "", "-", "", " ", "")
