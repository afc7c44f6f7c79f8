package ptx

import (
	"iter"
	"strings"
)

// Operand is the text of one operand of a statement: "$1", "[%a+4]", "{$0, $1}" or "$0|%p".
type Operand string

// IsAddress reports whether the operand is in square brackets.
func (o Operand) IsAddress() bool { return strings.HasPrefix(string(o), "[") }

// IsDescriptor reports whether the brackets hold a texture, surface or tensor
// map with coordinates, and not the address of the data.
func (o Operand) IsDescriptor() bool { return o.IsAddress() && strings.Contains(string(o), ",") }

// ScanNames yields each identifier and reference but the sink "_", with its
// component selector, such as ".x" or ".b0", or with "".
func (o Operand) ScanNames() iter.Seq2[Token, string] {
	return func(yield func(Token, string) bool) {
		for token := scanToken(string(o), 0); token.Kind != EndOfText; {
			next, selector := scanToken(string(o), token.End), ""
			if next.Kind == Modifier {
				selector = next.Text
			}
			if (token.Kind == Reference || token.Kind == Identifier && token.Text != "_") && !yield(token, selector) {
				return
			}
			token = next
		}
	}
}

// ScanReferences yields N for each $N in the operand.
func (o Operand) ScanReferences() iter.Seq[int] {
	return func(yield func(int) bool) {
		for token := range ScanTokens(string(o)) {
			if token.Kind == Reference && !yield(token.GetOperandIndex()) {
				return
			}
		}
	}
}

// IsType reports whether a modifier names a PTX type, such as "u32" or "e4m3x2".
func IsType(modifier string) bool {
	rest := strings.TrimLeft(modifier, "bftsue")
	return modifier == "pred" || len(rest) < len(modifier) && rest != "" && isDigit(rest[0])
}

// GetScalarBits returns the width of a scalar type such as "u32" or "pred", or 0.
func GetScalarBits(modifier string) int { return scalarBits[strings.TrimLeft(modifier, "bfsu")] }

var scalarBits = map[string]int{"pred": 1, "8": 8, "16": 16, "32": 32, "64": 64, "128": 128}

// IsStateSpace reports whether a modifier names a state space.
func IsStateSpace(modifier string) bool {
	switch modifier {
	case "global", "shared", "shared::cta", "shared::cluster", "const", "local", "param", "param::entry", "param::func":
		return true
	}
	return false
}
