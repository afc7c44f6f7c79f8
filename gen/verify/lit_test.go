package verify_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/testkit"
	"nvvmgen/gen/toolchain"
	"nvvmgen/gen/verify"
)

func runTests(t *testing.T, l *toolchain.LLVM, c *nvvm.Catalogue) checkResult {
	return runChecker(t, &verify.TestsChecker{LLVM: l, Pool: &toolchain.Pool{}}, c)
}

// wrapLLVMTool returns an LLVM in which a tool first runs a shell command, which can
// read the tool's input from $input.
func wrapLLVMTool(t *testing.T, l *toolchain.LLVM, name, command string) *toolchain.LLVM {
	t.Helper()
	prefix := t.TempDir()
	links := map[string]string{"include": l.GetIncludeDirectory()}
	for _, each := range []string{"llvm-tblgen", "llc", "opt", "clang", "FileCheck"} {
		links["bin/"+each] = testkit.FindTool(t, l, each).Path
	}
	links["bin/"+name] = testkit.RunScripts(t, name, fmt.Sprintf("input=$(cat)\n%s\nexec '%s' \"$@\" <<END\n$input\nEND", command, links["bin/"+name])).Path
	if err := os.Mkdir(filepath.Join(prefix, "bin"), 0o777); err != nil {
		t.Fatal(err)
	}
	for link, target := range links {
		if err := os.Symlink(target, filepath.Join(prefix, link)); err != nil {
			t.Fatal(err)
		}
	}
	return &toolchain.LLVM{Release: l.Release, Prefix: prefix}
}

func loadReduxCatalogue(t *testing.T, l *toolchain.LLVM) *nvvm.Catalogue {
	return nvvm.Globs{"redux.*"}.FilterCatalogue(testkit.LoadCatalogue(t, testkit.ReadExample(t, "existing.toml"), l.Release.Number).LegalizeForRelease())
}

// assertOnlyFinding checks that there is one finding, and which intrinsics it names.
func (r checkResult) assertOnlyFinding(t *testing.T, rule, part string, names ...string) {
	t.Helper()
	if r.err != nil {
		t.Fatal(r.err)
	}
	found := r.diagnostics.MergeDiagnostics()
	if len(found) != 1 || found[0].Rule != rule || !strings.Contains(found[0].Message, part) || !slices.Equal(found[0].Intrinsics, names) {
		t.Errorf("expected %s: %s, in %s; got:\n%s", rule, part, names, testkit.FormatDiagnostics(found))
	}
}

func TestUnmodifiedToolsDetectEachMismatch(t *testing.T) {
	spec := readFile(t, "testdata/stock.toml")
	for _, release := range []int{19, 22} {
		result := runTests(t, testkit.FindLLVM(t, release), testkit.LoadCatalogue(t, spec, release))
		if result.err != nil {
			t.Fatal(result.err)
		}
		assertDiagnostics(t, spec, result.diagnostics)
	}
}

func TestEveryFailingVariantIsReported(t *testing.T) {
	spec := testkit.ReadExample(t, "existing.toml") + `
[intrinsic.redux.when."op=and|xor"]
asm = "redux.sync.{insn}.{as} $d, $mask, $value;"`
	c := nvvm.Globs{"redux.*"}.FilterCatalogue(testkit.LoadCatalogue(t, spec, 22))
	result := runTests(t, testkit.FindLLVM(t, 22), c)
	result.assertOnlyFinding(t, nvvm.RuleTestFailed, "does not pass", "llvm.nvvm.redux.sync.and", "llvm.nvvm.redux.sync.xor")
	result.assertCounts(t, len(c.ListIntrinsics())+len(c.ListBuiltins())-2, 2, 0)
}

func TestDefinitionsThatLLVMLacksAreSkipped(t *testing.T) {
	c := testkit.LoadCatalogue(t, testkit.ReadExample(t, "new.toml"), 22)
	runTests(t, testkit.FindLLVM(t, 22), c).assertCounts(t, 0, 0, len(c.ListIntrinsics())+len(c.ListBuiltins()))
}

func TestLlcFailureIsAttributedToOneIntrinsic(t *testing.T) {
	const cannotSelect = "echo 'LLVM ERROR: Cannot select: intrinsic %llvm.nvvm.redux.sync.xor' >&2; "
	for _, c := range []struct{ name, when, command, rule, part string }{
		{"crash", "*sm_80*redux.sync.xor*", "kill -SEGV $$", nvvm.RuleToolCrash, "crashed"},
		{"crash in a negative test", "*sm_75*redux.sync.xor*", "kill -SEGV $$", nvvm.RuleToolCrash, "crashed"},
		{"crash after the expected error", "*sm_75*redux.sync.xor*", cannotSelect + "kill -SEGV $$", nvvm.RuleToolCrash, "crashed"},
		{"allocation failure", "*sm_75*redux.sync.xor*", "echo LLVM ERROR: out of memory >&2; kill -ABRT $$", nvvm.RuleToolCrash, "crashed"},
		{"another error", "*sm_75*redux.sync.xor*", "echo LLVM ERROR: no room >&2; kill -ABRT $$", nvvm.RuleTestFailed, "Cannot select"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			l := wrapLLVMTool(t, testkit.FindLLVM(t, 22), "llc", `case "$* $input" in `+c.when+") "+c.command+";; esac")
			runTests(t, l, loadReduxCatalogue(t, l)).assertOnlyFinding(t, c.rule, c.part, "llvm.nvvm.redux.sync.xor")
		})
	}
}

func TestBrokenTestToolReturnsError(t *testing.T) {
	for _, c := range []struct{ tool, command, expected string }{
		{"llc", "echo llc: error: no such target >&2; exit 1", "even on an empty file"},
		{"llc", `case "$*" in *sm_75*) kill -KILL $$;; esac`, "terminated by signal 9"},
		{"llc", "exit 0", "llc did not reject"},
		{"opt", "exit 0", "opt did not reject"},
		{"clang", "exit 0", "clang did not reject"},
		{"FileCheck", "exit 0", "did not reject an output"},
		{"FileCheck", "kill -SEGV $$", "FileCheck crashed"},
		{"FileCheck", "exit 2", "FileCheck cannot check a test"},
	} {
		t.Run(c.tool+" "+c.expected, func(t *testing.T) {
			t.Parallel()
			l := wrapLLVMTool(t, testkit.FindLLVM(t, 22), c.tool, c.command)
			runTests(t, l, loadReduxCatalogue(t, l)).assertToolError(t, c.expected)
		})
	}
}
