package emit_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"nvvmgen/gen/emit"
)

func TestLaterWritesPreserveTakenText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var b emit.Buffer
	var actual [][]byte
	var expected []string
	for range 500 {
		var texts []string
		for range random.IntN(8) {
			texts = append(texts, strings.Repeat(string(rune('a'+random.IntN(26))), random.IntN(1<<random.IntN(17))))
		}
		if scratch := b.TakeString("a", "b"); scratch != "ab" {
			t.Fatalf("TakeString returned %q, expected \"ab\"", scratch)
		}
		b.WriteStrings(texts...)
		actual, expected = append(actual, b.TakeBytes(".")), append(expected, strings.Join(texts, "")+".")
	}
	if !slices.EqualFunc(actual, expected, func(a []byte, e string) bool { return string(a) == e }) {
		t.Error("a result of TakeBytes differs from the written text")
	}
}
