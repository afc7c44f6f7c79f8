package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nvvmgen/gen/diff"
	"nvvmgen/gen/importer"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/testkit"
)

func loadInstalledLLVM(t *testing.T, release int, opts importer.Options) *nvvm.Catalogue {
	t.Helper()
	c, err := importer.LoadCatalogue(t.Context(), testkit.FindLLVM(t, release).Prefix, opts)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

const upstreamEquivalentSpec = `format = 1
[intrinsic.redux]
name = "redux.sync.umin"
doc = "LLVM has no documentation, operand names or signs to compare these with."
ret = "least: u32"
args = ["value: u32", "mask: i32 orimm example(1)"]
memory = "inaccessible"
attrs = ["convergent", "nocallback"]
requires = "sm_80 ptx70"
asm = "redux.sync.min.u32 $least,$value,$mask;"
builtin = true

[intrinsic.setmaxnreg]
name = "setmaxnreg.inc.sync.aligned.u32"
args = "n: i32 imm(24..256 by 8)"
memory = "none"
attrs = ["default", "convergent", "sideeffects"]
requires = "sm_90a ptx80"
asm = "setmaxnreg.inc.sync.aligned.u32 $n;"
`

func TestDriftFromInstalledLLVMIsClassifiedByAspect(t *testing.T) {
	only := nvvm.Globs{"redux.sync.umin", "setmaxnreg.inc.*"}
	upstream := loadInstalledLLVM(t, 22, importer.Options{Depth: importer.Instructions, Only: only})
	upstream = only.FilterCatalogue(upstream)
	declareDifference := func(aspect string) []string {
		return []string{"builtin = true", "builtin = true\ndiffers." + aspect + " = 'why'"}
	}
	for name, c := range map[string]struct {
		edits    []string
		expected string
	}{
		"the same":              {nil, ""},
		"unknown gate":          {[]string{"sm_90a", "sm_100a"}, ""},
		"assembly":              {[]string{"min.u32", "min.s32"}, "asm asm;"},
		"operand order":         {[]string{"$value,$mask", "$mask,$value"}, "asm asm;"},
		"domain bounds":         {[]string{"24..256", "32..256"}, "args[0].imm constants;"},
		"builtin's gate":        {[]string{"sm_80", "sm_86"}, "builtin.requires builtin-gate;"},
		"no builtin":            {[]string{"builtin = true", "differs.builtin = 'why'"}, "builtin.removed builtin why;"},
		"declared":              {append(declareDifference("properties"), `"inaccessible"`, `"any"`), "memory properties why;"},
		"wrong aspect declared": {append(declareDifference("asm"), `"inaccessible"`, `"any"`), "memory properties;stale asm;"},
		"stale declaration":     {declareDifference("properties"), "stale properties;"},
		"incomparable aspect":   {declareDifference("gate"), ""},
		"added":                 {append(declareDifference("added"), "sync.umin", "sync.least", "min.u32", "least.u32"), "removed;builtin.removed;added added why;builtin.added added why;"},
	} {
		t.Run(name, func(t *testing.T) {
			report := diff.CompareCatalogues([]diff.Pair{{Old: upstream, New: testkit.LoadCatalogue(t, applyEdits(t, upstreamEquivalentSpec, c.edits...), 22)}}, nil)
			var actual string
			for _, c := range report.Changes {
				actual += strings.TrimSpace(fmt.Sprint(c.Field, " ", c.Aspect, " ", c.Declared)) + ";"
			}
			for _, d := range report.Stale {
				actual += "stale " + string(d.Aspect) + ";"
			}
			if actual != c.expected {
				t.Errorf("got %q, expected %q:\n%s", actual, c.expected, formatReport(t, report, diff.Text, true))
			}
		})
	}
}

func TestCoverageCountsLLVMsFamilies(t *testing.T) {
	report := diff.CompareCatalogues([]diff.Pair{{Old: loadInstalledLLVM(t, 22, importer.Options{}), New: testkit.LoadCatalogue(t, upstreamEquivalentSpec, 22)}}, nvvm.Globs{"redux.*"})
	expected := []diff.Coverage{{Release: 22, Family: "redux", Intrinsics: diff.CoverageCount{Covered: 1, Total: 16}, Builtins: diff.CoverageCount{Covered: 1, Total: 16}}}
	if d := cmp.Diff(expected, report.Coverage); d != "" {
		t.Error(d)
	}
}

func TestTwoReleasesDifferOnlyInKnownDefinitions(t *testing.T) {
	older, newer := loadInstalledLLVM(t, 16, importer.Options{}), loadInstalledLLVM(t, 19, importer.Options{})
	if changes := diff.CompareCatalogues([]diff.Pair{{Old: newer, New: loadInstalledLLVM(t, 19, importer.Options{})}}, nil).Changes; len(changes) > 0 {
		t.Errorf("LLVM 19 differs from itself: %v", changes)
	}
	counts := map[string]int{}
	for _, c := range diff.CompareCatalogues([]diff.Pair{{Old: older, New: newer}}, nil).Changes {
		counts[c.Field]++
	}
	// 32 intrinsics changed type when bfloat replaced i16, and reflect lost its overload.
	actual, expected := []int{counts[diff.Added], counts[diff.Removed], counts["signature"]}, []int{84, 0, 33}
	if !slices.Equal(actual, expected) || counts["builtin.requires"] > 0 {
		t.Errorf("added, removed and retyped are %v, expected %v; all: %v", actual, expected, counts)
	}
}
