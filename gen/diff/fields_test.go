package diff

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"nvvmgen/gen/nvvm"
)

func TestUnclassifiedFieldIsReported(t *testing.T) {
	type extendedModel struct {
		Name    string
		Latency []int
	}
	var actual []string
	for _, f := range listDifferingFields(&extendedModel{"x", []int{1, 2}}, &extendedModel{"x", []int{3, 4}}) {
		actual = append(actual, classifyIntrinsic(f, &nvvm.Intrinsic{}, &nvvm.Intrinsic{}).String())
	}
	if d := cmp.Diff([]string{`: ir: latency "[1 2]" -> "[3 4]" (LLVM )`}, actual); d != "" {
		t.Error(d)
	}
}

func TestFormatDeltaKeepsWholeWords(t *testing.T) {
	for _, c := range [][3]string{
		{"min.s32 $d;", "min.u32 $d;", "...s32... -> ...u32..."},
		{"a $x, $y;", "a $y, $x;", "...$x, $y... -> ...$y, $x..."},
		{"a.b", "a.b.b", "gains ....b"},
		{"é", "è", "é -> è"},
	} {
		if actual := formatDelta(c[0], c[1]); actual != c[2] {
			t.Errorf("formatDelta(%q, %q) = %q", c[0], c[1], actual)
		}
	}
}
