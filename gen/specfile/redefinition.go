package specfile

// The TOML library accepts some redefinitions that TOML forbids, and drops one of
// the values. The scanner therefore tracks how each key was defined.

type keyKind uint8

const (
	// implicitTable is so far only a prefix of a [header].
	implicitTable keyKind = iota
	headerTable
	dottedTable
	tableArray
	// closedValue is the right side of "=", which nothing can extend.
	closedValue
)

// keyNode is one key of the document. For a tableArray, children are those of the last element.
type keyNode struct {
	kind     keyKind
	offset   int
	children map[string]*keyNode
}

// redefinition is a key that conflicts with an earlier definition.
type redefinition struct {
	name                string
	offset, firstOffset int
}

// defineKey returns the child name of parent, which the text at offset uses as a
// key of the given kind, and records the first use that TOML forbids.
func (s *scanner) defineKey(parent *keyNode, name string, kind keyKind, offset int) *keyNode {
	node := parent.children[name]
	switch {
	case node == nil:
		if parent.children == nil {
			parent.children = map[string]*keyNode{}
		}
		node = &keyNode{kind: kind, offset: offset}
		parent.children[name] = node
	case kind == implicitTable && node.kind != closedValue, kind == dottedTable && node.kind == dottedTable:
	case kind == tableArray && node.kind == tableArray:
		node.children = nil
	case node.kind == implicitTable && (kind == headerTable || kind == dottedTable):
		node.kind, node.offset = kind, offset
	case s.redefinition == nil:
		s.redefinition = &redefinition{name, offset, node.offset}
	}
	return node
}
