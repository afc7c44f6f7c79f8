package nvvm

import (
	"math/bits"
	"slices"
	"strings"

	"nvvmgen/gen/ptx"
)

// Attrs is a set of function attributes.
type Attrs uint16

// The function attributes, in the order in which LLVM prints them.
const (
	Cold Attrs = 1 << iota
	Convergent
	NoCallback
	NoCreateUndefOrPoison
	NoDuplicate
	NoFree
	NoMerge
	NoReturn
	NoSync
	Speculatable
	WillReturn
	// IR has no spelling for the last two.
	Commutative
	SideEffects

	// DefaultAttrs is what DefaultAttrsIntrinsic adds.
	DefaultAttrs = NoCallback | NoFree | NoSync | WillReturn
	// RestrictiveAttrs restrict optimizations. All other attributes enable them.
	RestrictiveAttrs = Convergent | NoDuplicate | NoMerge | SideEffects
)

// ParamAttrs is a set of operand attributes.
type ParamAttrs uint16

// The operand attributes, in the order in which LLVM prints them.
const (
	NoAlias ParamAttrs = 1 << iota
	NoCapture
	NoUndef
	NonNull
	ReadNone
	ReadOnly
	WriteOnly

	// PointerAttrs mean nothing on other types.
	PointerAttrs = NoAlias | NoCapture | NonNull | ReadNone | ReadOnly | WriteOnly
)

// BuiltinAttrs is a set of attributes of a builtin.
type BuiltinAttrs uint16

// The attributes of a builtin.
const (
	NoThrow BuiltinAttrs = 1 << iota
	Const
	Pure
	NoReturnBuiltin
	// GenericPointers replaces Clang's type check with one that converts generic pointers.
	GenericPointers
)

// AttributeNames is one attribute as the spec, TableGen and a .def file write it.
type AttributeNames struct{ Keyword, Record, Letter string }

// AttributeTable names the members of a set of attributes, lowest bit first.
type AttributeTable[S ~uint16] []AttributeNames

// The attribute tables.
var (
	FunctionAttributes = AttributeTable[Attrs]{
		{Keyword: "cold", Record: "IntrCold"},
		{Keyword: "convergent", Record: "IntrConvergent"},
		{Keyword: "nocallback", Record: "IntrNoCallback"},
		{Keyword: "nocreateundeforpoison", Record: "IntrNoCreateUndefOrPoison"},
		{Keyword: "noduplicate", Record: "IntrNoDuplicate"},
		{Keyword: "nofree", Record: "IntrNoFree"},
		{Keyword: "nomerge", Record: "IntrNoMerge"},
		{Keyword: "noreturn", Record: "IntrNoReturn"},
		{Keyword: "nosync", Record: "IntrNoSync"},
		{Keyword: "speculatable", Record: "IntrSpeculatable"},
		{Keyword: "willreturn", Record: "IntrWillReturn"},
		{Keyword: "commutative", Record: "Commutative"},
		{Keyword: "sideeffects", Record: "IntrHasSideEffects"},
	}
	OperandAttributes = AttributeTable[ParamAttrs]{
		{Keyword: "noalias", Record: "NoAlias"},
		{Keyword: "nocapture", Record: "NoCapture"},
		{Keyword: "noundef", Record: "NoUndef"},
		{Keyword: "nonnull", Record: "NonNull"},
		{Keyword: "readnone", Record: "ReadNone"},
		{Keyword: "readonly", Record: "ReadOnly"},
		{Keyword: "writeonly", Record: "WriteOnly"},
	}
	BuiltinAttributes = AttributeTable[BuiltinAttrs]{
		{"nothrow", "NoThrow", "n"},
		{"const", "Const", "c"},
		{"pure", "Pure", "U"},
		{"noreturn", "NoReturn", "r"},
		{"genericpointers", "CustomTypeChecking", "t"},
	}
)

// FindAttribute returns the attribute that has text as one of its spellings.
func (v AttributeTable[S]) FindAttribute(text string) (S, bool) {
	for i, s := range v {
		if text != "" && (s.Keyword == text || s.Record == text || s.Letter == text) {
			return 1 << i, true
		}
	}
	return 0, false
}

func (v AttributeTable[S]) listNames(set S, pick func(AttributeNames) string) []string {
	var out []string
	for rest := uint16(set); rest != 0; rest &= rest - 1 {
		if i := bits.TrailingZeros16(rest); i < len(v) {
			out = append(out, pick(v[i]))
		}
	}
	return out
}

// ListKeywords returns the set as a spec writes it.
func (v AttributeTable[S]) ListKeywords(set S) []string {
	return v.listNames(set, func(s AttributeNames) string { return s.Keyword })
}

// ListRecords returns the set as TableGen writes it.
func (v AttributeTable[S]) ListRecords(set S) []string {
	return v.listNames(set, func(s AttributeNames) string { return s.Record })
}

// FormatLetters returns the set as a .def file writes it.
func (v AttributeTable[S]) FormatLetters(set S) string {
	return strings.Join(v.listNames(set, func(s AttributeNames) string { return s.Letter }), "")
}

// ListAllKeywords returns every keyword of the table.
func (v AttributeTable[S]) ListAllKeywords() []string { return v.ListKeywords(^S(0)) }

// Memory is what a call may do to which memory. Zero is none.
type Memory uint8

// The kinds of access, and the memory locations.
const (
	Reads Memory = 1 << iota
	Writes
	ArgMem
	Inaccessible
	OtherMem

	NoMemory     Memory = 0
	AllLocations        = ArgMem | Inaccessible | OtherMem
	AnyMemory           = Reads | Writes | AllLocations
)

// RestrictMemory returns the effect that these limits leave. No access named means
// both, and no location named means anywhere, as in TableGen.
func RestrictMemory(limits Memory) Memory {
	if limits&(Reads|Writes) == 0 {
		limits |= Reads | Writes
	}
	if limits&AllLocations == 0 {
		limits |= AllLocations
	}
	return limits
}

// GetLocations returns the locations of the effect.
func (m Memory) GetLocations() Memory { return m & AllLocations }

// GetAccess returns the kinds of access of the effect.
func (m Memory) GetAccess() Memory { return m & (Reads | Writes) }

// String returns the effect as a spec writes it.
func (m Memory) String() string {
	switch m {
	case NoMemory:
		return "none"
	case AnyMemory:
		return "any"
	}
	location := map[Memory]string{ArgMem: "argmem", Inaccessible: "inaccessible", ArgMem | Inaccessible: "argmem inaccessible"}[m.GetLocations()]
	return strings.TrimSpace(location + [...]string{Reads: " read", Writes: " write", Reads | Writes: ""}[m.GetAccess()])
}

// MemoryRecords are TableGen's properties that limit an effect.
var MemoryRecords = []struct {
	Record string
	Limit  Memory
}{
	{"IntrReadMem", Reads},
	{"IntrWriteMem", Writes},
	{"IntrArgMemOnly", ArgMem},
	{"IntrInaccessibleMemOnly", Inaccessible},
	{"IntrInaccessibleMemOrArgMemOnly", ArgMem | Inaccessible},
}

// IsPure reports whether two calls with equal arguments may be merged.
func (in *Intrinsic) IsPure() bool { return in.Memory == NoMemory && in.Attrs&SideEffects == 0 }

// IsMergeable reports whether two consecutive calls with equal arguments may be
// merged. From LLVM 21, EarlyCSE also merges calls that only write memory.
func (in *Intrinsic) IsMergeable() bool { return in.GetVisibleMemory().GetAccess() != Reads|Writes }

// GetVisibleMemory returns the memory effect that the IR shows. IR has no
// attribute for side effects: TableGen turns them into an unknown effect if no
// memory is accessed, and otherwise drops them.
func (in *Intrinsic) GetVisibleMemory() Memory {
	if in.Memory == NoMemory && !in.IsPure() {
		return AnyMemory
	}
	return in.Memory
}

// NeedsMachineMemoryEffect reports whether the intrinsic declares only side
// effects although its PTX accesses or orders memory. The IR is the same with
// and without IntrNoMem, but with it TableGen sets neither mayLoad nor mayStore,
// and llc sinks loads past the instruction.
func (in *Intrinsic) NeedsMachineMemoryEffect() bool {
	return in.Memory == NoMemory && !in.IsPure() && slices.ContainsFunc(in.Forms, func(f Form) bool {
		return slices.ContainsFunc(ptx.ParseProgram(string(f.Asm)).Statements, func(s ptx.Statement) bool { return s.AffectsOtherMemory() })
	})
}
