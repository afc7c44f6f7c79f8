package backend_test

import (
	"strings"
	"testing"

	"nvvmgen/gen/backend"
)

func TestWrapCodeBreaksOnlyPastTheLineWidth(t *testing.T) {
	// X is 70 columns wide, _ is a BreakableSpace and ~ is a LiteralBreak.
	expand := strings.NewReplacer("X", strings.Repeat("x", 70), "_", backend.BreakableSpace, "~", backend.LiteralBreak).Replace
	for code, expected := range map[string]string{
		"X \\\n  123456789 \\\n  a\n":     "X 123456789\n  a\n",
		"X \\\n  1234567890\n":            "X\n  1234567890\n",
		"X \\\n  1234 \\\n    56789\n":    "X\n  1234 56789\n",
		"f(\\\n  XX)\n":                   "f(XX)\n",
		"X_123456789_a\n":                 "X 123456789\n  a\n",
		"  [X,_1234567]\n":                "  [X,\n   1234567]\n",
		"f(\"X ~12345~6\")\n":             "f(\"X 12345\"\n  \"6\")\n",
		"unmarked X is not broken\n\nb\n": "unmarked X is not broken\n\nb\n",
	} {
		if actual := string(backend.WrapCode(nil, []byte(expand(code)))); actual != expand(expected) {
			t.Errorf("%q: actual %q, expected %q", code, actual, expand(expected))
		}
	}
}

func TestWrapParagraphCountsRunesAndKeepsWords(t *testing.T) {
	for paragraph, expected := range map[string]string{"": "", "ab cd ef": "ab cd|ef", "äö 行列": "äö 行列", "a unbreakable b": "a|unbreakable|b"} {
		if actual := strings.Join(backend.WrapParagraph(paragraph, 5), "|"); actual != expected {
			t.Errorf("%q: actual %q, expected %q", paragraph, actual, expected)
		}
	}
}
