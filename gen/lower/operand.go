package lower

import (
	"slices"
	"strconv"

	"nvvmgen/gen/nvvm"
)

// OperandKind is how an instruction receives an operand.
type OperandKind uint8

// The operand kinds.
const (
	Register OperandKind = iota
	Immediate
	// BoundImmediate selects the form, and its value is part of the assembly string.
	BoundImmediate
	// Address is LLVM's ADDR operand: a register or symbol, with an offset.
	Address
)

// Operand is an operand of one call.
type Operand struct {
	Kind OperandKind
	Type nvvm.Type
	// Value is the value of a BoundImmediate, or a valid example of an Immediate.
	Value int64
}

// IsConstant reports whether the operand has a Value.
func (o Operand) IsConstant() bool { return o.Kind == Immediate || o.Kind == BoundImmediate }

// GetOperand returns the operand of call at index, counting the results first.
func GetOperand(call nvvm.Call, index int) Operand {
	t := call.GetOperandType(index)
	if value, isBound := call.Form.GetBoundValue(index); isBound {
		return Operand{BoundImmediate, t, value}
	}
	if call.IsConstant(index) {
		return Operand{Immediate, t, call.GetExampleValue(index)}
	}
	return Operand{Kind: Register, Type: t}
}

// GetRegisterType returns the type of the register that holds a value of type t.
func GetRegisterType(t nvvm.Type, addressing nvvm.Addressing) nvvm.Type {
	switch {
	case !t.IsPointer():
		return t
	case addressing.GetRegisterBits(t) == 32:
		return nvvm.I32
	}
	return nvvm.I64
}

// ListPrintedOperands returns the indexes of the operands that the assembly string
// of call references, in order of first reference.
func ListPrintedOperands(call nvvm.Call) []int {
	indexes := make([]int, 0, call.CountOperands())
	for _, index := range call.Form.Asm.ScanSegments() {
		if index >= 0 && !slices.Contains(indexes, index) {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// FormatConstant returns value as llc prints it for the operand at index: with
// the generated instruction if there is one, and otherwise with LLVM's default printer.
func FormatConstant(call nvvm.Call, index int, value int64) string {
	switch o := GetOperand(call, index); {
	case o.Kind == BoundImmediate:
		return strconv.FormatInt(value, 10)
	case call.HasGeneratedPatterns() && call.GetOperand(index).NeedsUnsignedPrinter():
		return strconv.FormatUint(o.Type.ZeroExtend(value), 10)
	default:
		return o.Type.FormatConstant(value)
	}
}

// MergeResults returns the attributes of the return value of in. For several
// results, IR can state only noundef.
func MergeResults(in *nvvm.Intrinsic) *nvvm.Operand {
	switch {
	case len(in.Ret) == 1:
		return &in.Ret[0]
	case len(in.Ret) > 0 && !slices.ContainsFunc(in.Ret, func(o nvvm.Operand) bool { return o.Attrs&nvvm.NoUndef == 0 }):
		return &noUndefResult
	}
	return &plainResult
}

var plainResult, noUndefResult = nvvm.Operand{}, nvvm.Operand{Attrs: nvvm.NoUndef}
