package ptx_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
	"nvvmgen/gen/testkit"
	"nvvmgen/gen/toolchain"
	"nvvmgen/gen/verify"
)

// Every instruction is declared pure, and verify must infer its effect from ptxas alone.
func TestVerifyInfersEffectsWithoutInstructionTable(t *testing.T) {
	tool := testkit.FindPtxas(t)
	ptx.RemoveInstructionTable(t)
	if ptx.FindInstruction("ld", nil).IsKnown() {
		t.Fatal("the instruction table is not empty")
	}
	spec := "format = 1\n[defaults]\nmemory = 'none'\nattrs = ['speculatable', 'nocallback']\nrequires = 'sm_90 ptx81'\nallow.gate-strict = 'Not under test.'\n"
	expected := map[string]string{}
	for i, c := range []struct{ results, arguments, assembly, memory string }{
		{"d: u32", "a: u32*3", "lop3.b32 $d, $a0, $a1, $a2, 150;", ""},
		{"d: u32", "p: ptr.global", "ld.global.nc.u32 $d, [$p];", ""},
		{"d: u32", "", "mov.u32 $d, %ntid.x;", ""},
		// ptxas expands these to a call, to branches and to predicated code, which it does not optimize.
		{"d: f32", "a: f32*2", "div.rn.f32 $d, $a0, $a1;", ""},
		{"d: u32", "a: u32*3", "fns.b32 $d, $a0, $a1, $a2;", ""},
		{"d: u32", "a: u64", "bfind.u64 $d, $a;", ""},
		{"d: u32", "p: ptr.global", "ld.global.u32 $d, [$p];", "argmem read"},
		{"d: u32", "p: u64", "ld.shared.u32 $d, [$p];", "read"},
		{"d: u32*2", "p: ptr.shared", "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {$d}, [$p];", "argmem read"},
		{"d: u32", "", "mov.u32 $d, %clock;", "inaccessible"},
		{"d: u32", "", "mov.u32 $d, %warpid;", "inaccessible"},
		{"d: u32', 'q: i1", "a: u32*3", "shfl.sync.up.b32 $d|$q, $a0, $a1, 0, $a2;", "inaccessible"},
		{"d: u32", "a: u32*2", "redux.sync.add.u32 $d, $a0, $a1;", "inaccessible"},
		{"d: u32", "p: ptr.global", "multimem.ld_reduce.relaxed.sys.global.add.u32 $d, [$p];", "any"},
		{"d: u32", "p: ptr.global", "ld.volatile.global.u32 $d, [$p];", "any"},
		{"d: f32", "p: ptr', 'a: f32", "atom.add.f32 $d, [$p], $a;", "any"},
		{"d: u32", "q: i1", "bar.red.popc.u32 $d, 0, $q;", "any"},
		// The first operand is not a result.
		{"", "a: u32", "nanosleep.u32 $a;", "any"},
		{"", "", "fence.sc.gpu;", "any"},
	} {
		spec += strings.ReplaceAll(fmt.Sprintf("[intrinsic.case%d]\nname = 'case%[1]d'\nret = ['%s']\nargs = ['%s']\nasm = '%s'\n", i, c.results, c.arguments, c.assembly), "['']", "[]")
		if c.memory != "" {
			expected[fmt.Sprint("llvm.nvvm.case", i)] = fmt.Sprintf(`memory = %q and attrs = ["nocallback"]`, c.memory)
		}
	}
	var diagnostics diag.List
	if _, err := (&verify.PtxasChecker{Ptxas: tool, Pool: &toolchain.Pool{}}).RunChecks(t.Context(), testkit.LoadCatalogue(t, spec, 22), &diagnostics); err != nil {
		t.Fatal(err)
	}
	actual := map[string]string{}
	for _, finding := range diagnostics.MergeDiagnostics() {
		if actual[finding.Intrinsics[0]] = finding.Fix; finding.Rule != nvvm.RuleEffectLoose || finding.Severity != diag.Error {
			t.Errorf("unexpected %s of rule %s: %s", finding.Severity, finding.Rule, finding.Message)
		}
	}
	if !maps.Equal(actual, expected) {
		t.Errorf("expected the fixes %v, and got:\n%s", expected, testkit.FormatDiagnostics(diagnostics.MergeDiagnostics()))
	}
}
