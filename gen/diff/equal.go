package diff

import (
	"maps"
	"slices"

	"nvvmgen/gen/nvvm"
)

// These functions avoid reflection for an unchanged definition. A test mutates every field of the model, and
// fails if one is not compared here.

func areIntrinsicsEqual(a, b *nvvm.Intrinsic) bool {
	return a == b || a.Name == b.Name && a.Record == b.Record && a.Doc == b.Doc && a.Memory == b.Memory && a.Attrs == b.Attrs &&
		a.Gate == b.Gate && a.Custom == b.Custom && a.Internal == b.Internal && a.ClangBuiltin == b.ClangBuiltin && slices.Equal(a.Flags, b.Flags) &&
		slices.EqualFunc(a.Ret, b.Ret, areOperandsEqual) && slices.EqualFunc(a.Args, b.Args, areOperandsEqual) &&
		slices.EqualFunc(a.Forms, b.Forms, areFormsEqual) && slices.EqualFunc(a.Replaces, b.Replaces, arePredecessorsEqual)
}

func areOperandsEqual(a, b nvvm.Operand) bool {
	if !areDomainsEqual(a.ImmArgDomain, b.ImmArgDomain) || !areDomainsEqual(a.Range, b.Range) ||
		!areIntegersEqual(a.Example, b.Example) || !areIntegersEqual(a.Default, b.Default) ||
		a.ValueNames != b.ValueNames && (a.ValueNames == nil || b.ValueNames == nil || !maps.Equal(*a.ValueNames, *b.ValueNames)) {
		return false
	}
	a.ImmArgDomain, a.Range, a.Example, a.ItemIndex = b.ImmArgDomain, b.Range, b.Example, b.ItemIndex
	a.Default, a.ValueNames = b.Default, b.ValueNames
	return a == b
}

func areIntegersEqual(a, b *int64) bool { return a == b || a != nil && b != nil && *a == *b }

func areDomainsEqual(a, b *nvvm.Domain) bool {
	return a == b || a != nil && b != nil && a.Kind == b.Kind && a.Min == b.Min && a.Max == b.Max && slices.Equal(a.Values, b.Values)
}

func areFormsEqual(a, b nvvm.Form) bool {
	return a.Asm == b.Asm && a.Partial == b.Partial && a.Gate == b.Gate && a.PointerBits == b.PointerBits &&
		slices.Equal(a.Types, b.Types) && slices.Equal(a.Bindings, b.Bindings)
}

func arePredecessorsEqual(a, b nvvm.Predecessor) bool {
	return a.Name == b.Name && (a.Args == nil) == (b.Args == nil) && slices.Equal(a.Args, b.Args)
}

func areBuiltinsEqual(a, b *nvvm.Builtin) bool {
	return a == b || a.Name == b.Name && a.Doc == b.Doc && a.Prototype.Equal(b.Prototype) && a.Attrs == b.Attrs && a.Gate == b.Gate &&
		a.Lowering == b.Lowering && a.Example == b.Example && slices.Equal(a.Intrinsics, b.Intrinsics) && slices.Equal(a.Replaces, b.Replaces)
}
