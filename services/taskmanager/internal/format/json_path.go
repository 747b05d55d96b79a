package format

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/go-faster/jx"

	"github.com/neap-stream/neap/internal/plan"
)

// pathNode is a place in a record that some column reads, or passes on its way.
// The paths of all columns form one tree, so an object is scanned once for all of them.
type pathNode struct {
	step plan.PathStep
	// path and column, the first one that needs the node, are for error messages.
	path, column string
	// children are in the order of the columns; rank is the node's place among its parent's.
	children []*pathNode
	rank     int
	members  map[string]*pathNode
	elements map[int]*pathNode
	// id is the node's place in the whole tree.
	id int
	// value is the node's JSON text in the current record, or nil if it is absent.
	value []byte
}

// descend returns the node at the end of a column's path, and adds those that are missing.
func (n *pathNode) descend(column plan.SourceColumn) *pathNode {
	for _, step := range column.From {
		child := n.members[step.Name]
		if step.IsIndex {
			child = n.elements[step.Index]
		}
		if child == nil {
			child = n.addChild(step, column.Name)
		}
		n = child
	}
	return n
}

func (n *pathNode) addChild(step plan.PathStep, column string) *pathNode {
	if n.children == nil {
		n.members, n.elements = map[string]*pathNode{}, map[int]*pathNode{}
	}
	child := &pathNode{step: step, column: column, rank: len(n.children)}
	n.children = append(n.children, child)
	if step.IsIndex {
		child.path, n.elements[step.Index] = fmt.Sprintf("%s[%d]", n.path, step.Index), child
	} else {
		child.path, n.members[step.Name] = memberPath(n.path, step.Name), child
	}
	return child
}

var plainMember = regexp.MustCompile(`^[\pL\pN_]+$`)

// memberPath extends a path as a column's FROM would.
func memberPath(path, name string) string {
	if plainMember.MatchString(name) {
		return path + "." + name
	}
	return path + `["` + name + `"]`
}

// below returns the rest of the path of the node's column.
func (n *pathNode) below() string {
	last := n
	for len(last.children) > 0 && last.children[0].column == n.column {
		last = last.children[0]
	}
	return strings.TrimPrefix(last.path, n.path)
}

func (n *pathNode) isNull() bool { return n.value == nil || n.value[0] == 'n' }

// scanObject sets the children's values from the object that is next in the input.
// If a member repeats, the last one counts.
func (n *pathNode) scanObject(in *jx.Decoder) error {
	members, err := in.ObjIter()
	if err != nil {
		return err
	}
	// Members tend to come in the order of the columns, which spares most look-ups.
	expected := 0
	for members.Next() {
		var child *pathNode
		if expected < len(n.children) && n.children[expected].isMember(members.Key()) {
			child = n.children[expected]
		} else {
			child = n.members[string(members.Key())]
		}
		if child != nil {
			expected = child.rank + 1
		}
		if err := child.take(in); err != nil {
			return err
		}
	}
	return members.Err()
}

func (n *pathNode) isMember(name []byte) bool { return n.step.Name == string(name) && !n.step.IsIndex }

func (n *pathNode) scanArray(in *jx.Decoder) error {
	elements, err := in.ArrIter()
	if err != nil {
		return err
	}
	for i := 0; elements.Next(); i++ {
		in.Next() // skips the space before the element
		if err := n.elements[i].take(in); err != nil {
			return err
		}
	}
	return elements.Err()
}

// take passes over the next value, and keeps it unless the node is nil.
func (n *pathNode) take(in *jx.Decoder) (err error) {
	if n == nil {
		return in.Skip()
	}
	n.value, err = in.Raw()
	return err
}

// checkShape refuses a value that the paths through it cannot enter.
func (n *pathNode) checkShape() error {
	for _, child := range n.children {
		opener, want := byte('{'), "an object"
		if child.step.IsIndex {
			opener, want = '[', "an array"
		}
		if n.value[0] != opener {
			return fmt.Errorf("column %q reads %s, but %s is %s and not %s; correct the record or the column's FROM",
				child.column, child.path, n.path, excerpt(n.value), want)
		}
	}
	return nil
}
