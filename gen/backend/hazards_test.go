package backend_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"nvvmgen/gen/backend"
	"nvvmgen/gen/backend/tablegen"
	"nvvmgen/gen/diag"
	"nvvmgen/gen/lint"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/output"
	"nvvmgen/gen/ptxas"
	"nvvmgen/gen/specfile"
	"nvvmgen/gen/testkit"
	"nvvmgen/gen/toolchain"
)

func loadHazards(t *testing.T, release int) *nvvm.Catalogue {
	t.Helper()
	spec, err := os.ReadFile("testdata/hazards.toml")
	if err != nil {
		t.Fatal(err)
	}
	return testkit.LoadCatalogue(t, string(spec), release).LegalizeForRelease()
}

// runTableGen returns the output of one llvm-tblgen back end for the hazards.
func runTableGen(t *testing.T, l *toolchain.LLVM, action string) string {
	t.Helper()
	c := loadHazards(t, l.Release.Number)
	input := slices.Concat([]byte(tablegen.GenerateTargetStub(l.Release)), tablegen.GenerateIntrinsics(c, backend.Options{}).Content, tablegen.GenerateInstructions(c, backend.Options{}).Content)
	text, err := testkit.FindTool(t, l, "llvm-tblgen").CaptureOutput(t.Context(), input, action, "-I", l.GetIncludeDirectory())
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTableGenRecordsEarlyClobbers(t *testing.T) {
	t.Parallel()
	testkit.ForEachLLVM(t, func(t *testing.T, l *toolchain.LLVM) {
		// Only the three results of early_clobber_run start with two constrained operands.
		pattern := regexp.MustCompile(`(\{[^{}]*EARLY_CLOBBER[^{}]*\}, ){2}\{[^{}]*, 0 \}`)
		if !pattern.MatchString(runTableGen(t, l, "-gen-instr-info")) {
			t.Errorf("no operand list matches %s", pattern)
		}
	})
}

// NVPTX allocates no registers, but its register coalescer can merge a result with
// an argument. The test sets the flag on a stock instruction in MIR.
func TestEarlyClobberPreventsCoalescing(t *testing.T) {
	t.Parallel()
	const loop = `declare i32 @llvm.nvvm.mul24.i(i32, i32)
define i32 @loop(i32 %first, i32 %limit) {
entry:
  br label %body
body:
  %a = phi i32 [%first, %entry], [%d, %body]
  %d = call i32 @llvm.nvvm.mul24.i(i32 %a, i32 %limit)
  %repeat = icmp ult i32 %d, %limit
  br i1 %repeat, label %body, label %exit
exit:
  ret i32 %d
}`
	testkit.ForEachLLVM(t, func(t *testing.T, l *toolchain.LLVM) {
		runLlc := func(input []byte, arguments ...string) []byte {
			text, err := testkit.FindTool(t, l, "llc").CaptureOutput(t.Context(), input, append(arguments, "-mtriple=nvptx64", "-o", "-")...)
			if err != nil {
				t.Fatal(err)
			}
			return text
		}
		mir := runLlc([]byte(loop), "-stop-after=finalize-isel")
		for flag, expectsSharing := range map[string]bool{"": true, "early-clobber": false} {
			flagged := regexp.MustCompile(`%\d+:\w+ = .*MUL24`).ReplaceAll(mir, []byte(strings.TrimSpace(flag+" $0")))
			text := runLlc(flagged, "-x", "mir", "-start-after=finalize-isel")
			registers := regexp.MustCompile(`mul24\S+\s+(%r\d+), (%r\d+)`).FindStringSubmatch(string(text))
			if registers == nil || (registers[1] == registers[2]) != expectsSharing {
				t.Errorf("flag %q: expected a shared register = %t, actual:\n%s", flag, expectsSharing, text)
			}
		}
	})
}

// The test compiles the operand printers that llvm-tblgen emits, and evaluates them
// in static assertions.
func TestUnsignedPrintersZeroExtend(t *testing.T) {
	t.Parallel()
	testkit.ForEachLLVM(t, func(t *testing.T, l *toolchain.LLVM) {
		source := `using uint64_t = unsigned long long;
struct MCInst {
  constexpr MCInst getOperand(unsigned) const { return *this; }
  constexpr long long getImm() const { return -1; }
};
struct Stream {
  uint64_t Value = 0;
  constexpr void operator<<(uint64_t Printed) { Value = Printed; }
};
constexpr uint64_t printAll() {
  MCInst Inst, *MI = &Inst;
  Stream O;
  uint64_t Widths = 0;
`
		for _, call := range regexp.MustCompile(`(?s)\[&\]\(const MCInst.*?O\);`).FindAllString(runTableGen(t, l, "-gen-asm-writer"), -1) {
			source += call + "\n  Widths |= 1ULL << (__builtin_popcountll(O.Value) - 1);\n"
		}
		source += "  return Widths;\n}\nstatic_assert(printAll() == (1ULL | 1ULL << 15 | 1ULL << 31 | 1ULL << 63));\n"
		if _, err := testkit.FindTool(t, l, "clang").CaptureOutput(t.Context(), []byte(source), "-xc++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-"); err != nil {
			t.Errorf("%v\n%s", err, source)
		}
	})
}

func TestPtxasAssemblesEachHazardTwiceInOneFunction(t *testing.T) {
	t.Parallel()
	assemble := func(body string) error {
		module := ".version 8.0\n.target sm_90\n.address_size 64\n.entry kernel() {\n" + body + "\n}\n"
		_, err := testkit.FindPtxas(t).CaptureOutput(t.Context(), []byte(module), "-arch=sm_90", "-O0", "-o", os.DevNull, "-")
		return err
	}
	var body string
	for _, in := range loadHazards(t, 22).ListIntrinsics() {
		for _, call := range in.ListCalls() {
			use := ptxas.Use{Call: call}
			for _, index := range use.ListPrintedOperands() {
				if _, isFixed := call.Form.GetBoundValue(index); call.IsConstant(index) && !isFixed {
					_, highest := call.GetOperand(index).GetConstantBounds()
					use = use.OverrideOperand(ptxas.OperandValue{Operand: index, Value: highest})
				}
			}
			declarations, text, _ := strings.Cut(use.BuildKernel().Body, "\n")
			body += "{\n" + declarations + "\n" + text + "\n" + text + "\n}\n"
		}
	}
	if err := assemble(body); err != nil {
		t.Errorf("%v\n%s", err, body)
	}
	for _, control := range []string{"L1: ret; L1: ret;", "pmevent.mask -32768;"} {
		if assemble(control) == nil {
			t.Errorf("ptxas accepts the control %q", control)
		}
	}
}

func TestLlcTestsCoverConstantBounds(t *testing.T) {
	files := testkit.GenerateFiles(t, loadHazards(t, 21), backend.Options{})
	text := string(files["test/llc/unsigned_mask.ll"]) + string(files["test/llc/unsigned_operand.ll"])
	for _, expected := range []string{"mask 0;", "mask 65535;", "(4294967295|-1)", "(18446744073709551615|-1)", "}}-2147483648;", "(i64 %a, i64 -1)"} {
		if !strings.Contains(text, expected) {
			t.Errorf("expected %q in:\n%s", expected, text)
		}
	}
}

func TestPatternForIllegalTypeIsAnError(t *testing.T) {
	for _, test := range []struct {
		release    int
		keys       string
		isRejected bool
	}{
		{19, `args = "a: i128"`, false},
		{22, `ret = "d: i128"`, false},
		{22, `args = "a: i128 imm(0..1)"`, true},
		{22, `args = "a: int.any(i32|i128)"`, false},
		{22, `args = ["a: int.any(i32|i128)", "b: int.any(i32|v4i32)"]`, true},
		{22, `args = ["a: v128i32", "b: i32*125"] | asm = "op $d, {$a}, {$b};"`, false},
		{22, `args = ["a: v128i32", "b: i32*126"]`, true},
		{22, `ret = "d: v128i32*2"`, true},
		{22, `args = "a: i8" | allow.release-limit = "A suppression cannot make it legal."`, true},
		{22, `args = "a: i8" | select = "custom"`, false},
		{22, `args = "a: i8 imm(0..1)"`, true},
		{22, `args = "a: i32*254"`, false},
		{22, `args = "a: i32*255"`, true},
		{21, `args = "a: v2f32"`, false},
		{22, `args = "a: v2f32" | requires = "sm_90 ptx86"`, true},
		{22, `args = "a: v2f32" | requires = "sm_100 ptx86"`, false},
		{22, `args = "a: float.any(f32|v2f32)" | forms."a=v2f32".requires = "sm_100 ptx86"`, false},
	} {
		var diagnostics diag.List
		spec := specfile.ParseFiles([]specfile.File{{Name: "spec.toml", Data: []byte(formatSpec("op", test.keys))}}, &diagnostics)
		lint.CheckCatalogues([]*nvvm.Catalogue{spec.ExpandCatalogue(testkit.FindRelease(t, test.release))}, lint.Options{GetCatalogue: spec.ExpandCatalogue}, &diagnostics)
		text := testkit.FormatDiagnostics(diagnostics.MergeDiagnostics())
		if diagnostics.HasErrors() != test.isRejected || strings.Contains(text, `write select = "custom"`) != test.isRejected {
			t.Errorf("LLVM %d, %s: expected rejection = %t, actual:\n%s", test.release, test.keys, test.isRejected, text)
		}
	}
}

func TestResultsOfMixedWidthNeedASplitNodeUpToLLVM20(t *testing.T) {
	for results, isMixed := range map[string]bool{
		`["d: i64", "e: f16"]`: true, `["d: i1", "e: i32"]`: true, `["d: i64", "e: ptr"]`: true, `["d: i32", "e: f32", "p: i1"]`: false,
	} {
		for release, expected := range map[int]bool{20: isMixed, 21: false} {
			c := testkit.LoadCatalogue(t, formatSpec("op", "ret = "+results), release)
			if actual := c.Release.NeedsSplitNode(c.ListIntrinsics()[0]); actual != expected {
				t.Errorf("LLVM %d, %s: actual %t, expected %t", release, results, actual, expected)
			}
		}
	}
}

func TestNoLlcRunStopsInTypeLegalization(t *testing.T) {
	for _, keys := range []string{`args = "a: v2f32" | requires = "sm_100 ptx86"`, `args = "a: i128" | requires = "never"`} {
		if text := generateFiles(t, formatSpec("op", keys), 22)["test/llc/op.ll"]; strings.Contains(string(text), "--crash") {
			t.Errorf("%s: expected no negative test, actual:\n%s", keys, text)
		}
	}
}

func TestLlcTestsOfHandWrittenSelectionRequireAFeature(t *testing.T) {
	files := generateFiles(t, formatSpec("op", `name = "op.{kind}" | axes.kind = ["pattern", "wide", "space"]
when."kind=wide" = { select = "custom", args = "a: v4i32" }
when."kind=space" = { memory = "argmem", args = "a: ptr.any(ptr.global)" }`), 22)
	for path, expected := range map[string][]string{
		"test/llc/op.ll":    {"@llvm.nvvm.op.pattern", "@llvm.nvvm.op.space"},
		"test/custom/op.ll": {"REQUIRES: nvvmgen-custom || nvvmgen-custom-op", "@llvm.nvvm.op.wide"},
	} {
		actual := slices.Compact(regexp.MustCompile(`REQUIRES.*|@llvm\.nvvm\.op\.[a-z]+`).FindAllString(string(files[path]), -1))
		if !slices.Equal(actual, expected) {
			t.Errorf("%s: actual %q, expected %q", path, actual, expected)
		}
	}
}

func TestClangTestOfReflectDoesNotCrash(t *testing.T) {
	t.Parallel()
	files := generateFiles(t, formatSpec("reflect", `ret = "d: u32" | args = "a: ptr" | select = "internal" | builtin.prototype = "unsigned int(char const *)"`), 22)
	result := testkit.RunLit(t, testkit.FindLLVM(t, 22), output.Files{"test/reflect.c": files["test/clang/reflect.c"]})
	if len(result.Failed) > 0 {
		t.Error(result.Log)
	}
}

// An invalid option on the second ptxas command failingSuites the test exactly if lit runs that command.
func TestPtxasLineRunsOnlyForSupportedSubtargets(t *testing.T) {
	t.Parallel()
	generated := string(generateFiles(t, validSpec, 19)["test/llc/redux.ll"])
	invalid := strings.ReplaceAll(generated, "%t/cubin - ", "%t/cubin --invalid-option - ")
	files := output.Files{}
	for index, text := range []string{
		generated,
		invalid,
		strings.NewReplacer("7.0 .target sm_80", "8.6 .target sm_101a", "-arch=sm_80", "-arch=sm_101a").Replace(invalid),
		strings.ReplaceAll(invalid, ".version 7.0", ".version 99.0"),
	} {
		files["test/"+strconv.Itoa(index)+".ll"] = []byte(text)
	}
	if result := testkit.RunLit(t, testkit.FindLLVM(t, 19), files); fmt.Sprint(result.Failed) != "[1.ll]" {
		t.Errorf("expected only 1.ll to fail, actual %v:\n%s", result.Failed, result.Log)
	}
}
