package nvvm

import (
	"fmt"
	"slices"
	"strings"

	"nvvmgen/gen/ptx"
)

// SplitName returns the lowercase parts of a name between its dots and underscores.
func SplitName(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '.' || r == '_' })
}

// FormatSelector returns a map key that is equal for the forms that can apply to one call.
func (f *Form) FormatSelector() string { return fmt.Sprintf("%v %v", f.Types, f.Bindings) }

// FormatKey returns a map key that is equal for forms that differ at most in their gate.
func (f *Form) FormatKey() string {
	return fmt.Sprintf("%s %d %t %s", f.FormatSelector(), f.PointerBits, f.Partial, f.Asm)
}

// ResolveAddressSpaces returns f.Types with each overloaded pointer in the state
// space that f.Asm names for it.
func (in *Intrinsic) ResolveAddressSpaces(f *Form) []Type {
	types := slices.Clone(f.Types)
	for i := range in.CountOperands() {
		if o := in.GetOperand(i); o.Type == AnyPtr && !o.MatchesType {
			types[o.OverloadIndex] = f.Asm.findPointerType(i)
		}
	}
	return types
}

// findPointerType returns the pointer type of the state space that a names for the address operand [$operand].
func (a Asm) findPointerType(operand int) Type {
	for _, s := range ptx.ParseProgram(string(a)).Statements {
		if !slices.Contains(s.Operands, ptx.Operand("["+FormatReference(operand)+"]")) {
			continue
		}
		for _, modifier := range s.FilterModifiers(ptx.IsStateSpace) {
			space, _, _ := strings.Cut(modifier, "::")
			if t, ok := FindType(func(info *TypeInfo) bool { return info.Name == "ptr."+space }); ok {
				return t
			}
		}
	}
	return Ptr
}
