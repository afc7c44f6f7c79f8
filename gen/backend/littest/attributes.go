package littest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/nvvm"
)

// formatFunctionAttributes returns the attributes as opt prints them.
func (w *writer) formatFunctionAttributes(in *nvvm.Intrinsic) string {
	keywords := append(nvvm.FunctionAttributes.ListKeywords(in.Attrs&^(nvvm.Commutative|nvvm.SideEffects)), "nounwind")
	m := in.GetVisibleMemory()
	if !w.Tests.MemoryAttr {
		keywords = append(keywords, legacyMemoryAttributes[m.GetAccess()], legacyMemoryAttributes[m.GetLocations()])
	}
	slices.Sort(keywords)
	keywords = collections.FilterSlice(slices.Compact(keywords), func(keyword string) bool { return keyword != "" })
	if w.Tests.MemoryAttr && m != nvvm.AnyMemory {
		keywords = append(keywords, formatMemoryAttribute(m))
	}
	return strings.Join(keywords, " ")
}

var legacyMemoryAttributes = map[nvvm.Memory]string{
	nvvm.NoMemory: "readnone", nvvm.Reads: "readonly", nvvm.Writes: "writeonly", nvvm.ArgMem: "argmemonly",
	nvvm.Inaccessible: "inaccessiblememonly", nvvm.ArgMem | nvvm.Inaccessible: "inaccessiblemem_or_argmemonly",
}

func formatMemoryAttribute(m nvvm.Memory) string {
	access := [...]string{"none", "read", "write", "readwrite"}[m.GetAccess()]
	switch m.GetLocations() {
	case nvvm.ArgMem:
		access = "argmem: " + access
	case nvvm.Inaccessible:
		access = "inaccessiblemem: " + access
	case nvvm.ArgMem | nvvm.Inaccessible:
		access = "argmem: " + access + ", inaccessiblemem: " + access
	}
	return "memory(" + access + ")"
}

// listOperandAttributes returns the attributes of o as opt prints them.
func (w *writer) listOperandAttributes(o *nvvm.Operand) []string {
	var keywords []string
	if o.ImmArgDomain != nil {
		keywords = append(keywords, "immarg")
	}
	attrs := o.Attrs
	if w.Tests.CapturesAttr {
		attrs &^= nvvm.NoCapture
	}
	keywords = append(keywords, nvvm.OperandAttributes.ListKeywords(attrs)...)
	if o.Align != 0 {
		keywords = append(keywords, "align "+strconv.Itoa(o.Align))
	}
	if attrs != o.Attrs {
		keywords = append(keywords, "captures(none)")
	}
	if d := o.GetRangeAttribute(); d != nil && w.IR.Range {
		keywords = append(keywords, fmt.Sprintf("range(%s %d, %d)", o.Type, o.Type.SignExtend(d.Min), o.Type.SignExtend(d.Max+1)))
	}
	return keywords
}
