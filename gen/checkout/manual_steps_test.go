package checkout_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"nvvmgen/gen/checkout"
	"nvvmgen/gen/checkout/checkouttest"
	"nvvmgen/gen/importer"
	"nvvmgen/gen/testkit"
)

const manualStepsSpec = `format = 1
[defaults]
memory = "any"
requires = "any"
[intrinsic.free]
name = "free"
args = ["n: i32 imm(any)", "flag: i1 imm"]
asm = "free $n, $flag;"
builtin = true
[intrinsic.picked]
name = "picked.{n}"
axes.n = [1, 2]
select = "custom"
[intrinsic.wide]
name = "wide"
ret = "d: v4i32"
args = ["a: int.any(i32|i128)", "b: i32", "p: ptr", "n: i8 imm(0..0)"]
asm = "wide $d, $a, $b, [$p], $n;"
select = "custom"
[intrinsic.ranged]
name = "ranged"
args = ["a: i32", "n: i32 imm(1|2|4)"]
asm = "ranged $a, $n;"
builtin.lowering = "custom"
replaces = "old(i64)"
[intrinsic.generated]
name = "generated"
ret = ["d: v4i32", "e: i128"]
args = ["p: ptr.any(ptr.global|ptr.shared)", "n: i32 imm(1|2|4) default(1)"]
asm = "generated.{p} {$d}, $e, [$p], $n;"
replaces = ["previous", "older(ptr.global)"]
builtin = true
[builtin.lowered]
name = "__nvvm_lowered"
prototype = "void()"
requires = "any"
`

func TestManualStepsNameTheFileAndTask(t *testing.T) {
	const loweringFile = "llvm/lib/Target/NVPTX/NVPTXISelLowering.cpp"
	wide := []string{"llvm.nvvm.wide"}
	for release, files := range map[int][2]string{
		14: {"clang/lib/CodeGen/CGBuiltin.cpp", "clang/lib/Sema/SemaChecking.cpp"},
		19: {"clang/lib/CodeGen/CGBuiltin.cpp", "clang/lib/Sema/SemaNVPTX.cpp"},
		21: {"clang/lib/CodeGen/TargetBuiltins/NVPTX.cpp", "clang/lib/Sema/SemaNVPTX.cpp"},
	} {
		c := testkit.LoadCatalogue(t, manualStepsSpec, release).LegalizeForRelease()
		tree := &checkout.Tree{Checkout: &importer.Checkout{Dir: t.TempDir()}, Dialect: c.Release}
		actual, err := tree.ListManualSteps(c)
		expected := []checkout.ManualStep{
			{File: files[0], Names: []string{"__nvvm_lowered"}, Task: "lower it in EmitNVPTXBuiltinExpr, or Clang cannot compile a call"},
			{File: files[0], Names: []string{"__nvvm_ranged"}, Task: "lower it in EmitNVPTXBuiltinExpr, or Clang cannot compile a call"},
			{File: files[1], Names: []string{"__nvvm_ranged"}, Task: "check that the argument for n is in 1|2|4, or Clang crashes on another value"},
			{
				File: "llvm/lib/IR/AutoUpgrade.cpp", Names: []string{"llvm.nvvm.ranged"},
				Task: "upgrade calls of the name that it replaces, or older IR gets an external call; " +
					"that is generated only for other address spaces and for added trailing arguments with default(...)",
			},
			{
				File: "llvm/lib/Target/NVPTX/NVPTXISelDAGToDAG.cpp", Names: []string{"llvm.nvvm.picked.1", "llvm.nvvm.picked.2"},
				Task: "select it by hand, or llc cannot select a call",
			},
			{File: "llvm/lib/Target/NVPTX/NVPTXISelDAGToDAG.cpp", Names: wide, Task: "select it by hand, or llc cannot select a call"},
			{File: loweringFile, Names: wide, Task: "legalize its i128 operands in LowerOperation or ReplaceNodeResults, or llc fails before selection"},
			{File: loweringFile, Names: wide, Task: "legalize its v4i32 operands in LowerOperation or ReplaceNodeResults, or llc fails before selection"},
		}
		for _, family := range []string{"picked", "wide"} {
			expected = append(expected, checkout.ManualStep{
				File: "llvm/test/CodeGen/NVPTX/lit.local.cfg", Names: []string{family},
				Task: `once the C++ is written, add "nvvmgen-custom-` + family + `" or "nvvmgen-custom" to config.available_features, or lit skips the llc test`,
			})
		}
		if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
			t.Errorf("LLVM %d: %v\n%s", release, err, diff)
		}
		for name, text := range map[string]string{
			files[0]: "case NVPTX::BI__nvvm_ranged: // BI__nvvm_lowered\ncase NVPTX::BI__nvvm_lowered_other:", files[1]: "case NVPTX::BI__nvvm_ranged:",
			"llvm/lib/IR/AutoUpgrade.cpp": "return Intrinsic::nvvm_ranged;", loweringFile: "case Intrinsic::nvvm_wide:",
			"llvm/lib/Target/NVPTX/NVPTXInstrInfo.td": "def : Pat<(int_nvvm_picked_1), (A)>;\ndef : Pat<(int_nvvm_picked_2), (B)>;",
			"llvm/test/CodeGen/NVPTX/lit.local.cfg":   `config.available_features.add("nvvmgen-custom")`,
		} {
			checkouttest.WriteFile(t, tree.Dir, name, text)
		}
		if actual, err = tree.ListManualSteps(c); err != nil || !cmp.Equal(expected[:1], actual) {
			t.Errorf("LLVM %d, with all but the first step written: %v %v", release, err, actual)
		}
	}
}
