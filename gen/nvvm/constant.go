package nvvm

import (
	"fmt"
	"math"
	"strconv"
)

// GetValueDomain returns the domain of an imm operand, or else the operand's range.
func (o *Operand) GetValueDomain() *Domain {
	if o.ImmArgDomain != nil {
		return o.ImmArgDomain
	}
	return o.Range
}

// NeedsUnsignedPrinter reports whether the operand can be a constant that is
// unsigned and has its top bit set. LLVM sign-extends every immediate, so its
// default printer would print that constant as a negative number.
func (o *Operand) NeedsUnsignedPrinter() bool {
	if domain := o.GetValueDomain(); domain.IsBounded() && o.Type.IsInteger() {
		return o.Type.SignExtend(domain.Max) != domain.Max
	}
	return o.Type == I1 || o.Type.IsInteger() && o.Sign == Unsigned
}

// GetConstantBounds returns the lowest and the highest constant that an integer
// operand accepts. The highest u64 is returned as its bit pattern, -1.
func (o *Operand) GetConstantBounds() (lowest, highest int64) {
	if domain := o.GetValueDomain(); domain.IsBounded() {
		return domain.Min, domain.Max
	}
	if o.NeedsUnsignedPrinter() {
		return 0, int64(o.Type.ZeroExtend(-1))
	}
	highest = int64(o.Type.ZeroExtend(-1) >> 1)
	return -highest - 1, highest
}

// SignExtend returns value as instruction selection holds it, with true as -1.
func (t Type) SignExtend(value int64) int64 {
	if t == I1 {
		return -(value & 1)
	}
	return t.WrapConstant(value)
}

// ZeroExtend returns the bits of value that an integer type holds.
func (t Type) ZeroExtend(value int64) uint64 {
	return uint64(value) & (1<<t.GetInfo().Bits - 1)
}

// FormatConstant returns value as LLVM's default printer prints an immediate of the type.
func (t Type) FormatConstant(value int64) string {
	single := math.Float32bits(float32(value))
	switch t {
	case F16:
		return fmt.Sprintf("0x%04X", truncateToHalf(single))
	case BF16:
		return fmt.Sprintf("0x%04X", single>>16)
	case F32:
		return fmt.Sprintf("0f%08X", single)
	case F64:
		return fmt.Sprintf("0d%016X", math.Float64bits(float64(value)))
	}
	return strconv.FormatInt(t.SignExtend(value), 10)
}

// truncateToHalf converts the binary32 encoding of an integer to binary16.
func truncateToHalf(single uint32) uint32 {
	const exponentBiasDifference, infinity = (127 - 15) << 10, 0x7C00
	sign, magnitude := single>>16&0x8000, single&math.MaxInt32
	if magnitude == 0 {
		return sign
	}
	return sign | min(magnitude>>13-exponentBiasDifference, infinity)
}
