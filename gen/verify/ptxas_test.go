package verify_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/testkit"
	"nvvmgen/gen/toolchain"
	"nvvmgen/gen/verify"
)

// assertDiagnostics checks that the diagnostics are those that the spec's comments list,
// as "# RULE: part of the message" on their lines.
func assertDiagnostics(t *testing.T, spec string, diagnostics *diag.List) {
	t.Helper()
	lines := strings.Split(spec, "\n")
	matched := map[int]bool{}
	for _, f := range diagnostics.MergeDiagnostics() {
		_, comment, _ := strings.Cut(lines[f.Line-1], " # ")
		rule, part, _ := strings.Cut(comment, ": ")
		if matched[f.Line] = true; rule != f.Rule || !strings.Contains(f.Message+"\n"+f.Fix, part) {
			t.Errorf("unexpected finding:\n%s", testkit.FormatDiagnostics([]diag.MergedDiagnostic{f}))
		}
	}
	for i, line := range lines {
		if strings.Contains(line, " # ") && !matched[i+1] {
			t.Errorf("no finding at line %d: %s", i+1, line)
		}
	}
}

// checkResult is everything that one run of a checker returns.
type checkResult struct {
	counts      verify.Counts
	diagnostics *diag.List
	err         error
}

func runChecker(t *testing.T, checker verify.Checker, c *nvvm.Catalogue) checkResult {
	result := checkResult{diagnostics: &diag.List{}}
	result.counts, result.err = checker.RunChecks(t.Context(), c, result.diagnostics)
	return result
}

func runPtxas(t *testing.T, found toolchain.Tool, c *nvvm.Catalogue) checkResult {
	return runChecker(t, newPtxasChecker(found), c)
}

func newPtxasChecker(tool toolchain.Tool) *verify.PtxasChecker {
	return &verify.PtxasChecker{Ptxas: tool, Pool: &toolchain.Pool{}, ReportUnusedSuppressions: true}
}

func (r checkResult) assertCounts(t *testing.T, passed, failed, skipped int) {
	t.Helper()
	if expected := (verify.Counts{Passed: passed, Failed: failed, Skipped: skipped}); r.err != nil || r.counts != expected {
		t.Errorf("got %s with error %v, expected %s\n%s", r.counts, r.err, expected, testkit.FormatDiagnostics(r.diagnostics.MergeDiagnostics()))
	}
}

// assertToolError checks that the run returned an error, and passed and failed nothing.
func (r checkResult) assertToolError(t *testing.T, expected string) {
	t.Helper()
	if r.err == nil || !strings.Contains(r.err.Error(), expected) || r.counts.CountChecked() > 0 {
		t.Errorf("got error %v with %s, expected %q\n%s", r.err, r.counts, expected, testkit.FormatDiagnostics(r.diagnostics.MergeDiagnostics()))
	}
}

func TestPtxasReportsExpectedDiagnostics(t *testing.T) {
	spec := readFile(t, "testdata/ptx.toml")
	result := runPtxas(t, testkit.FindPtxas(t), testkit.LoadCatalogue(t, spec, 19))
	result.assertCounts(t, 11, 16, 2)
	assertDiagnostics(t, spec, result.diagnostics)
}

// ptxas reports the last instruction's modifiers again at "<macro util>, line 5",
// which in the input file is the first kernel's line.
func TestDiagnosticGoesToItsOwnDefinition(t *testing.T) {
	const spec = `format = 1
[defaults]
memory = "any"
allow.gate-strict = "Not under test."
[intrinsic.a_valid]
name = "valid"
requires = "sm_80 ptx70"
asm = "membar.gl;"
[intrinsic.b_expands_to_macro]
name = "warp.sync"
args = ["mask: u32"]
requires = "sm_80 ptx70"
asm = "bar.warp.sync $mask;"
[intrinsic.c_gate_too_low]
name = "arrive"
args = ["barrier: ptr.cluster", "count: u32"]
requires = "sm_80 ptx70" # gate-loose: '.shared::cluster' requires PTX ISA .version 8.0
asm = "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [$barrier], $count;"`
	result := runPtxas(t, testkit.FindPtxas(t), testkit.LoadCatalogue(t, spec, 22))
	result.assertCounts(t, 2, 1, 0)
	assertDiagnostics(t, spec, result.diagnostics)
}

// wrapPtxas returns a ptxas that first runs command, which finds the real ptxas
// in $real and the text of its input in $input.
func wrapPtxas(t *testing.T, command string) toolchain.Tool {
	return testkit.RunScripts(t, "ptxas", fmt.Sprintf("real='%s'\nfor last; do :; done\ninput=$(cat -- \"$last\" 2>/dev/null)\n%s\nexec \"$real\" \"$@\"",
		testkit.FindPtxas(t).Path, command))
}

const waitAllSpec = `format = 1
[intrinsic.wait]
name = "wait"
memory = "any"
requires = "%s"
asm = "cp.async.wait_all;"`

func TestPtxasThatCannotRejectFailsControl(t *testing.T) {
	for name, command := range map[string]string{
		"status dropped":  `"$real" "$@"; exit 0`,
		"kernels ignored": `case "$input" in *entry*) exit 0;; esac`,
		"target ignored":  `case "$input" in *entry*) sed -i 's/^.version.*/.version 8.0/; s/^.target.*/.target sm_90/' "$last"; exec "$real" -arch sm_90 -o /dev/null "$last";; esac`,
	} {
		t.Run(name, func(t *testing.T) {
			result := runPtxas(t, wrapPtxas(t, command), testkit.LoadCatalogue(t, fmt.Sprintf(waitAllSpec, "sm_80 ptx70"), 22))
			if result.assertToolError(t, "did not reject"); !errors.Is(result.err, verify.ErrControlFailed) {
				t.Errorf("error %v does not wrap ErrControlFailed", result.err)
			}
		})
	}
}

func TestPtxasCrashIsNotRejection(t *testing.T) {
	for _, c := range []struct{ name, gate, target, command string }{
		{"below the gate", "sm_80 ptx70", "sm_75", "kill -SEGV $$"},
		{"below the gate, after a diagnostic", "sm_80 ptx70", "sm_75", `"$real" "$@"; exit 134`},
		{"below the gate, with no diagnostic", "sm_80 ptx70", "sm_75", "exit 1"},
		{"in the sweep of a strict gate", "sm_90 ptx80", "sm_70", "kill -SEGV $$"},
		{"in the sweep of a loose gate", "sm_75 ptx70", "sm_86", "kill -SEGV $$"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			crashing := wrapPtxas(t, `case "$input" in *`+c.target+`*wait_all*) `+c.command+";; esac")
			result := runPtxas(t, crashing, testkit.LoadCatalogue(t, fmt.Sprintf(waitAllSpec, c.gate), 22))
			result.assertCounts(t, 0, 1, 0)
			result.assertOnlyFinding(t, nvvm.RuleToolCrash, "for "+c.target, "llvm.nvvm.wait")
		})
	}
}

func TestFloatRegistersAreTypedUpToLLVM20(t *testing.T) {
	const spec = `format = 1
[intrinsic.add]
name = "add"
ret = ["d: i32"]
args = ["a: f32"]
memory = "none"
requires = "any"
asm = "add.s32 $d, $a, 1;"`
	for release, isRejected := range map[int]bool{20: true, 21: false} {
		result := runPtxas(t, testkit.FindPtxas(t), testkit.LoadCatalogue(t, spec, release))
		if result.err != nil || result.diagnostics.HasErrors() != isRejected {
			t.Errorf("LLVM %d: %v\n%s", release, result.err, testkit.FormatDiagnostics(result.diagnostics.MergeDiagnostics()))
		}
	}
}

// LLVM does not record which values a constant can have.
func TestUndeclaredDomainGetsLegalValue(t *testing.T) {
	const spec = `format = 1
[intrinsic.regs]
name = "regs"
args = ["count: i32 imm"]
memory = "any"
requires = "sm_90 ptx80" # gate-loose: the true gate is sm_90a ptx80
asm = "setmaxnreg.inc.sync.aligned.u32 $count;"`
	c := testkit.LoadCatalogue(t, spec, 22)
	c.FromLLVM = true
	result := runPtxas(t, testkit.FindPtxas(t), c)
	result.assertCounts(t, 0, 1, 0)
	assertDiagnostics(t, spec, result.diagnostics)
}

func TestPatternOutsideRangeIsNotAssembled(t *testing.T) {
	const spec = `format = 1
[intrinsic.fence]
name = "fence"
args = ["level: i32 imm(0..1)"]
memory = "any"
requires = "any"
asm = "membar.{scope};"
forms = { "level=0".scope = "cta", "level=1".scope = "invalid" }`
	c := testkit.LoadCatalogue(t, spec, 22)
	c.FromLLVM, c.ListIntrinsics()[0].Args[0].ImmArgDomain = true, &nvvm.Domain{Kind: nvvm.IntervalDomain}
	runPtxas(t, testkit.FindPtxas(t), c).assertCounts(t, 1, 0, 0)
}

func TestOldPtxasChecksSupportedIntrinsics(t *testing.T) {
	const spec = `format = 1
[defaults]
memory = "any"
[intrinsic.wait]
name = "wait"
requires = ["sm_100a ptx86", "sm_110a ptx90"]
asm = "tcgen05.wait::ld.sync.aligned;"
[intrinsic.typo]
name = "typo"
requires = "any"
asm = "trapp;" # ptx-refused: 'trapp'`
	old := testkit.RunScripts(t, "ptxas", fmt.Sprintf(`output=$('%s' "$@" 2>&1); status=$?
echo "$output"; echo "$output" | sed "s/current version is .*/current version is '8.7'/" >&2; exit $status`, testkit.FindPtxas(t).Path))
	result := runPtxas(t, old, testkit.LoadCatalogue(t, spec, 22))
	if expected := "too old to check llvm.nvvm.wait: its newest PTX version is 8.7, and it does not support sm_110a ptx90"; result.err == nil || !strings.Contains(result.err.Error(), expected) {
		t.Errorf("got %v, expected %q", result.err, expected)
	}
	if expected := (verify.Counts{Failed: 1, Skipped: 1}); result.counts != expected {
		t.Errorf("got %s, expected %s", result.counts, expected)
	}
	assertDiagnostics(t, spec, result.diagnostics)
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
