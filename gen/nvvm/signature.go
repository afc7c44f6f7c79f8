package nvvm

import (
	"slices"
	"strconv"
	"strings"
)

// HasSameSignature reports whether IR that calls one intrinsic has the right types
// for the other.
func (r *Release) HasSameSignature(a, b *Intrinsic) bool {
	same := func(x, y Operand) bool {
		return x.Type == y.Type && x.MatchesType == y.MatchesType && (!x.MatchesType || x.OverloadIndex == y.OverloadIndex) &&
			(!r.Tests.TypedPointers || x.Type.IsOverloaded() || x.getPointee() == y.getPointee())
	}
	return slices.EqualFunc(a.Ret, b.Ret, same) && slices.EqualFunc(a.Args, b.Args, same)
}

func (o *Operand) getPointee() Type {
	if o.Pointee == I8 {
		return Void
	}
	return o.Pointee
}

// FormatSignature returns the types in short, as in "f32(ptr, i32*4)".
func (in *Intrinsic) FormatSignature() string {
	text := "(" + formatTypeList(in.Args) + ")"
	switch len(in.Ret) {
	case 0:
		return "void" + text
	case 1:
		return formatTypeList(in.Ret) + text
	}
	return "{" + formatTypeList(in.Ret) + "}" + text
}

func formatTypeList(operands []Operand) string {
	spell := func(o *Operand) string {
		switch {
		case o.MatchesType:
			return "same as overload " + strconv.Itoa(o.OverloadIndex)
		case o.getPointee() != Void:
			return o.Type.String() + " to " + o.Pointee.String()
		}
		return o.Type.String()
	}
	var runs []string
	for i := 0; i < len(operands); {
		name, n := spell(&operands[i]), 1
		for i+n < len(operands) && spell(&operands[i+n]) == name {
			n++
		}
		if n < 3 {
			n = 1
		} else {
			name += "*" + strconv.Itoa(n)
		}
		runs, i = append(runs, name), i+n
	}
	return strings.Join(runs, ", ")
}
