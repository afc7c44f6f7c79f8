package verify_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/testkit"
	"nvvmgen/gen/toolchain"
)

func TestMachineCodeChecksReportExpectedDiagnostics(t *testing.T) {
	t.Parallel()
	spec := readFile(t, "testdata/machine_code.toml")
	result := runPtxas(t, testkit.FindPtxas(t), testkit.LoadCatalogue(t, spec, 22))
	result.assertCounts(t, 25, 7, 0)
	assertDiagnostics(t, spec, result.diagnostics)
}

func TestSuggestedFixesGiveCleanRun(t *testing.T) {
	tool, cache := testkit.FindPtxas(t), &toolchain.Cache{Directory: t.TempDir()}
	for name, c := range map[string]struct{ family, expectedFix string }{
		"variants with different gates": {`
name = "op.{op}"
cases = [{ op = "lop3.b32", last = ", 150" }, { op = ["prmt.b32", "mad.lo.u32"] }, { op = "shf.l.wrap.b32" }]
ret = ["d: u32"]
args = ["a: u32", "b: u32", "c: u32"]
memory = "none"
requires = "ptx43"
asm = "{op} $d, $a, $b, $c{last};"`, `when."op=prmt.b32|mad.lo.u32".requires = "any"`},
		"gate of an existing when": {`
name = "fence.{order}.{scope}"
axes = { order = ["", "sc"], scope = ["cta", "cluster", "gpu"] }
memory = "any"
requires = "sm_70 ptx60"
asm = "fence.{order}.{scope};"
when."scope!=cta".requires = "sm_80 ptx70"`, `when."scope!=cta scope=cluster".requires = "sm_90 ptx78"`},
		"older target in a later version": {`
name = "convert"
ret = ["d: v2f16"]
args = ["a: i16"]
memory = "none"
requires = "sm_90 ptx78"
asm = "cvt.rn.f16x2.e4m3x2 $d, $a;"`, `requires = ["sm_89 ptx81", "sm_90 ptx78"]`},
		"empty axis value": {`
name = "vote.{sync}"
axes = { sync = ["", "sync"] }
ret = ["d: i1"]
args = ["mask: u32 if sync", "p: i1"]
memory = "inaccessible"
requires = "sm_30 ptx60"
asm = "vote.{sync}.all.pred $d, $p, $mask;"`, `when."sync=''".withdrawn = "sm_70 ptx64"`},
		"forms with different gates": {`
name = "fence"
args = ["is_cluster: i1 imm"]
memory = "any"
requires = "any"
asm = "fence.sc.{scope};"
forms = { is_cluster.scope = "cluster", "!is_cluster".scope = "gpu" }`, `requires = "sm_90 ptx78"`},
		"forms by version": {`
name = "store"
args = ["p: ptr", "d: f32*8"]
memory = "argmem"
requires = "sm_60 ptx60"
asm = "wmma.store.d.sync.{aligned}.row.m16n16k16.f32 [$p], {$d};"
forms = { "ptx<63".aligned = "", "ptx>=63".aligned = "aligned" }`, `requires = "sm_70 ptx60"`},
		"omitted families and a stepped domain": {`
name = "registers"
args = ["n: i32 imm(24..264 by 8)"]
memory = "any"
requires = "sm_90a ptx80"
asm = "setmaxnreg.inc.sync.aligned.u32 $n;"`, "write imm(24..256 by 8)"},
		"variants with different effects": {`
name = "load.{order}"
axes = { order = ["global", "volatile.global", "global.nc"] }
ret = ["d: u32"]
args = ["p: ptr.global"]
memory = "none"
attrs = ["default", "speculatable"]
requires = "any"
asm = "ld.{order}.u32 $d, [$p];"`, `when."order=global".memory = "argmem read"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			verifySpec := func(spec string) []diag.MergedDiagnostic {
				var diagnostics diag.List
				if _, err := newPtxasChecker(tool).RunChecks(toolchain.WithCache(t.Context(), cache), testkit.LoadCatalogue(t, spec, 22), &diagnostics); err != nil {
					t.Fatal(err)
				}
				return diagnostics.MergeDiagnostics()
			}
			spec := "format = 1\n[intrinsic.family]" + c.family
			findings := verifySpec(spec)
			if report := testkit.FormatDiagnostics(findings); !strings.Contains(report, c.expectedFix) {
				t.Errorf("expected the fix %s in:\n%s", c.expectedFix, report)
			}
			for _, finding := range findings {
				spec = applyFix(t, spec, finding.Fix)
			}
			if remaining := verifySpec(spec); len(remaining) > 0 {
				t.Errorf("the corrected spec\n%s\nstill has findings:\n%s", spec, testkit.FormatDiagnostics(remaining))
			}
		})
	}
}

// applyFix replaces the one domain of a spec, or merges assignments into [intrinsic.family].
func applyFix(t *testing.T, spec, fix string) string {
	if domain, isDomain := strings.CutPrefix(fix, "write "); isDomain {
		return regexp.MustCompile(`imm\(.*?\)`).ReplaceAllString(spec, domain)
	}
	var document, assignments map[string]any
	if _, err := toml.Decode(spec, &document); err != nil {
		t.Fatal(err)
	}
	if _, err := toml.Decode("[intrinsic.family]\n"+strings.ReplaceAll(fix, " and ", "\n"), &assignments); err != nil {
		t.Fatalf("the fix %s is not TOML: %v", fix, err)
	}
	mergeTables(document, assignments)
	encoded, err := toml.Marshal(document)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func mergeTables(target, source map[string]any) {
	for key, value := range source {
		if table, isTable := target[key].(map[string]any); isTable {
			mergeTables(table, value.(map[string]any))
		} else {
			target[key] = value
		}
	}
}
