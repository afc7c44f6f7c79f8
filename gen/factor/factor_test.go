package factor_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nvvmgen/gen/factor"
)

func TestFactoringExpandsToTheOriginalVariants(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		axes := []factor.Axis{{Name: "0"}, {Name: "1"}, {Name: "2"}}
		var expected, actual [][]string
		for _, variant := range factor.ExpandProduct([][]string{{"a", "b"}, {"", "c", "d"}, {"e", "f"}}) {
			if expected == nil || random.IntN(5) > 0 {
				expected = append(expected, variant)
				for i, value := range variant {
					axes[i].Column = append(axes[i].Column, value)
				}
			}
		}
		factoring := factor.BuildFactoring(axes)
		if factoring.Cases == nil {
			factoring.Cases = []factor.Product{nil}
		}
		for _, dependentValues := range factoring.Cases {
			lists := make([][]string, len(axes))
			for i, axis := range slices.Concat(factoring.Dependent, factoring.Independent) {
				index, _ := strconv.Atoi(axis.Name)
				if lists[index] = axis.ListDistinctValues(); i < len(dependentValues) {
					lists[index] = dependentValues[i]
				}
			}
			actual = append(actual, factor.ExpandProduct(lists)...)
		}
		slices.SortFunc(actual, slices.Compare)
		if difference := cmp.Diff(expected, actual); difference != "" {
			t.Fatal(difference)
		}
	}
}

func TestBuildFactoringSeparatesIndependentAxes(t *testing.T) {
	axes := []factor.Axis{
		{Name: "op", Column: strings.Fields("min min min max max max")},
		{Name: "type", Column: strings.Fields("f16 f32 f64 f16 f32 f64")},
		{Name: "mode", Column: strings.Fields("ftz ftz ieee ftz ftz ieee")},
	}
	expected := factor.Factoring{Independent: axes[:1], Dependent: axes[1:], Cases: []factor.Product{{{"f16", "f32"}, {"ftz"}}, {{"f64"}, {"ieee"}}}}
	if difference := cmp.Diff(expected, factor.BuildFactoring(axes)); difference != "" {
		t.Error(difference)
	}
}

func TestAlignTokensMatchesByTokenKind(t *testing.T) {
	actual := factor.AlignTokens([][]string{{"add", "f64"}, {"add", "rn", "f32"}, {"add", "rz"}})
	expected := []factor.Column{{"add", "add", "add"}, {"", "rn", "rz"}, {"f64", "f32", ""}}
	if difference := cmp.Diff(expected, actual); difference != "" {
		t.Error(difference)
	}
}
