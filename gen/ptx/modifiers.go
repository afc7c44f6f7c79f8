package ptx

import (
	"slices"
	"strings"
)

// ReductionModifiers are the operations of atomics and reductions. The first is the one that every such instruction has.
var ReductionModifiers = []string{"add", "min", "max", "inc", "dec", "and", "or", "xor"}

var (
	formatModifiers   = strings.Fields("rn rz rm rp rs rna rni rzi rmi rpi approx full ftz noftz sat satfinite relu row col")
	scopeModifiers    = strings.Fields("cta cluster gpu gl sys")
	accessModifiers   = strings.Fields("weak relaxed acquire release acq_rel sc volatile mmio sync aligned uni ca cg cs lu cv wb wt nc L1 L2")
	isDimensionLetter = func(r rune) bool { return strings.ContainsRune("mnkvx", r) }
)

// IsFormatOrScope reports whether a modifier gives only the data's type, shape, layout
// or rounding, or a scope. None of them changes the kind of an instruction's effects.
func IsFormatOrScope(modifier string) bool {
	dimensions := strings.TrimLeftFunc(modifier, isDimensionLetter)
	return IsType(modifier) || dimensions != modifier && dimensions != "" && isDigit(dimensions[0]) ||
		slices.Contains(formatModifiers, modifier) || slices.Contains(scopeModifiers, modifier)
}

// SplitModifiers separates the modifiers that select the operation from the
// qualifiers, for which the hardware may treat two values alike. An unknown modifier
// selects the operation, and so does the type of a sum, a minimum or a maximum.
func (s *Statement) SplitModifiers() (operation, qualifiers []string) {
	isReduction := slices.ContainsFunc(ReductionModifiers, s.HasModifier)
	for _, modifier := range s.Modifiers {
		switch {
		case isReduction && IsType(modifier):
			if s.HasModifier("add") && modifier[0] == 's' {
				modifier = "u" + modifier[1:]
			}
			operation = append(operation, modifier)
		case IsFormatOrScope(modifier) || IsStateSpace(modifier) || strings.Contains(modifier, "::") ||
			slices.Contains(accessModifiers, modifier) || modifier == "" || isDigit(modifier[0]):
			qualifiers = append(qualifiers, modifier)
		default:
			operation = append(operation, modifier)
		}
	}
	return operation, qualifiers
}
