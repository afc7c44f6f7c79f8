package nvvm

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"nvvmgen/gen/ptx"
)

// Form is one text of an intrinsic, with what selects it.
type Form struct {
	Asm Asm
	// Partial marks a text with parts that only the backend's C++ can print.
	Partial bool
	// Gate lies within the intrinsic's.
	Gate ptx.Gate
	// Types has an instance for each overloaded operand.
	Types []Type
	// Bindings are the constants whose values pick this text.
	Bindings []ImmediateBinding
	// PointerBits, if set, is the width of the first pointer argument.
	PointerBits int
}

// ImmediateBinding is the value of one constant operand.
type ImmediateBinding struct {
	Operand int
	Value   int64
}

// Asm is PTX text, a statement to a line, in which $N is operand N.
type Asm string

// ScanSegments yields each text segment with the operand after it, or -1 at the end.
func (a Asm) ScanSegments() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for rest := string(a); ; {
			text, after, found := strings.Cut(rest, "$")
			if !found {
				yield(text, -1)
				return
			}
			operand, n := 0, 0
			for ; n < len(after) && '0' <= after[n] && after[n] <= '9'; n++ {
				operand = operand*10 + int(after[n]-'0')
			}
			if !yield(text, operand) {
				return
			}
			rest = after[n:]
		}
	}
}

// SubstituteOperands returns the text with each operand as the function writes it.
func (a Asm) SubstituteOperands(operand func(int) string) string {
	var b strings.Builder
	b.Grow(2 * len(a))
	for text, i := range a.ScanSegments() {
		b.WriteString(text)
		if i >= 0 {
			b.WriteString(operand(i))
		}
	}
	return b.String()
}

// FormatWithNames returns the text with the intrinsic's operand names.
func (a Asm) FormatWithNames(in *Intrinsic) string {
	return a.SubstituteOperands(func(i int) string { return "$" + in.GetOperand(i).Name })
}

// RemoveWhiteSpace returns the text without white space, for comparison.
func (a Asm) RemoveWhiteSpace() string { return strings.Join(strings.Fields(string(a)), "") }

// FormatReference returns the reference to operand i.
func FormatReference(i int) string { return "$" + strconv.Itoa(i) }

// GetBoundValue returns the value that the form requires of operand i.
func (f *Form) GetBoundValue(i int) (int64, bool) {
	for _, c := range f.Bindings {
		if c.Operand == i {
			return c.Value, true
		}
	}
	return 0, false
}

// Call is one way to use an intrinsic: a form, and a choice of register or
// constant for each operand that takes either.
type Call struct {
	*Intrinsic
	Form *Form
	// Literals are the "orimm" operands that are constants here.
	Literals []int
}

// ListCalls returns every way to use the intrinsic, registers first.
func (in *Intrinsic) ListCalls() []Call {
	choices := [][]int{nil}
	for i := range in.Args {
		if in.Args[i].OrImm {
			for _, c := range choices {
				choices = append(choices, append(slices.Clip(c), len(in.Ret)+i))
			}
		}
	}
	calls := make([]Call, 0, len(in.Forms)*len(choices))
	for i := range in.Forms {
		for _, literals := range choices {
			calls = append(calls, Call{in, &in.Forms[i], literals})
		}
	}
	return calls
}

// GetOperandType returns the type of operand i in this call.
func (c Call) GetOperandType(i int) Type {
	o := c.GetOperand(i)
	if o.Type.IsOverloaded() && o.OverloadIndex < len(c.Form.Types) {
		return c.Form.Types[o.OverloadIndex]
	}
	return o.Type
}

// IsConcrete reports whether every overloaded operand has an instance.
func (c Call) IsConcrete() bool { return len(c.Form.Types) > 0 || !c.IsOverloaded() }

// IsConstant reports whether operand i is a constant in this call.
func (c Call) IsConstant(i int) bool {
	return c.GetOperand(i).ImmArgDomain != nil || slices.Contains(c.Literals, i)
}

// GetExampleValue returns a legal value for constant operand i. Where the domain allows,
// it differs from operand to operand, so that a test notices a swap.
func (c Call) GetExampleValue(i int) int64 {
	if v, ok := c.Form.GetBoundValue(i); ok {
		return v
	}
	o := c.GetOperand(i)
	if o.Example != nil {
		return *o.Example
	}
	position := 1
	for j := len(c.Ret); j < i; j++ {
		if _, fixed := c.Form.GetBoundValue(j); !fixed && c.IsConstant(j) {
			position++
		}
	}
	d := o.GetValueDomain()
	switch {
	case d.IsBounded() && d.Values != nil:
		return d.Values[position%len(d.Values)]
	case d.IsBounded() && uint64(d.Max-d.Min) < uint64(position):
		return d.Min + int64(position)%(d.Max-d.Min+1)
	case d.IsBounded():
		return d.Min + int64(position)
	case o.Type == I1:
		return int64(position % 2)
	}
	return int64(position)
}

// Addressing is one of the three ways in which NVPTX sizes pointers.
type Addressing uint8

// The ways of addressing.
const (
	Pointer64 Addressing = iota
	Pointer32
	// ShortPointer is 64-bit addressing with -nvptx-short-ptr.
	ShortPointer
)

// GetRegisterBits returns the width of a register that holds the type.
func (a Addressing) GetRegisterBits(t Type) int {
	if t.IsPointer() && (a == Pointer32 || a == ShortPointer && t.IsShortPointerType()) {
		return 32
	}
	return t.GetInfo().Bits
}

// SupportsAddressing reports whether the call's form is the one for this addressing.
func (c Call) SupportsAddressing(a Addressing) bool {
	for i := len(c.Ret); c.Form.PointerBits != 0 && i < c.CountOperands(); i++ {
		if t := c.GetOperandType(i); t.IsPointer() {
			return a.GetRegisterBits(t) == c.Form.PointerBits
		}
	}
	return true
}
