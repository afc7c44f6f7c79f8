package verify

import (
	"nvvmgen/gen/nvvm"
)

// definition is an intrinsic or a builtin.
type definition struct {
	// id is the definition's own name. name is that of its diagnostics, which for
	// a linked builtin is its intrinsic's.
	id, name string
	origin   *nvvm.Origin
	flags    []string
	// index is the position in the result of listDefinitions.
	index int
}

func newIntrinsicDefinition(in *nvvm.Intrinsic) definition {
	return definition{id: in.Name, name: in.Name, origin: in.Origin, flags: in.Flags}
}

func newBuiltinDefinition(b *nvvm.Builtin) definition {
	return definition{id: b.Name, name: b.GetSubjectName(), origin: b.Origin}
}

// listDefinitions returns the catalogue's definitions in the order in which filterDefinitions visits them.
func listDefinitions(c *nvvm.Catalogue) []definition {
	var definitions []definition
	filterDefinitions(c, func(d definition) bool {
		d.index = len(definitions)
		definitions = append(definitions, d)
		return false
	})
	return definitions
}

// filterDefinitions returns the definitions that satisfy predicate, which is called in catalogue order.
func filterDefinitions(c *nvvm.Catalogue, predicate func(definition) bool) *nvvm.Catalogue {
	return c.FilterDefinitions(
		func(in *nvvm.Intrinsic) bool { return predicate(newIntrinsicDefinition(in)) },
		func(b *nvvm.Builtin) bool { return predicate(newBuiltinDefinition(b)) })
}
