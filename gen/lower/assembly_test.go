package lower_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"nvvmgen/gen/lower"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/testkit"
)

// loadLastCall returns the call with the most constants of a one-intrinsic spec.
func loadLastCall(t *testing.T, arguments, assembly, otherKeys string) nvvm.Call {
	t.Helper()
	calls := testkit.LoadCatalogue(t, fmt.Sprintf(`format = 1
[intrinsic.op]
name = "op"
ret = "d: i32*2"
args = ["%s"]
memory = "any"
requires = "any"
asm = %q
%s`, strings.ReplaceAll(arguments, ", ", `", "`), assembly, otherKeys), 22).ListIntrinsics()[0].ListCalls()
	return calls[len(calls)-1]
}

func TestListEarlyClobbers(t *testing.T) {
	for assembly, expected := range map[string][]int{
		"op {$d}, $a, [$p];": nil,
		"{ .reg .b32 %t; mov.b32 %t, $a; op {$d}, %t, [$p]; }":         nil,
		"op {$d}, $a; add.s32 $d0, $d0, $d1;":                          nil,
		"op {$d}, $a; add.s32 $d0, $d0, $k;":                           nil,
		"op $d0, $a; op $d1, $a;":                                      {0},
		"op {$d}, $k; st.b32 [$p], 0;":                                 {0, 1},
		"op {$d}, $a; @$flag op {$d}, 0;":                              {0, 1},
		"op $d0, 0; op $d1, $a; op $d0, 1;":                            {0},
		"unknown $a, $d1; op $d0, $a;":                                 {1},
		".reg .pred %q; L: op $d0|%q, $a; @%q bra L; op $d1, 0;":       {0},
		".reg .pred %q; op %q, $a; L: op {$d}|%q; @%q bra L;":          nil,
		"bra B; A: op $d1, $a; bra C; B: op $d0, 0; bra A; C:":         {0, 1},
		"op %q, $k; A: op %q, $a; B: @%q bra A; op {$d}; @%q bra B;":   {0, 1},
		"T: .branchtargets A; A: op $d0, $a; brx.idx 0, T; op $d1, 0;": {0},
	} {
		call := loadLastCall(t, "a: i32, p: ptr, flag: i1, k: i32 imm(any)", assembly, "")
		if actual := lower.ListEarlyClobbers(call); !slices.Equal(actual, expected) {
			t.Errorf("%s: actual results %v, expected %v", assembly, actual, expected)
		}
	}
}

func TestFormatAssembly(t *testing.T) {
	for _, test := range []struct{ arguments, assembly, expected string }{
		{"a: i32", "{ .reg .pred %p1; op %p1, $a; }", "{ .reg .pred %p1; op %p1, $a; }"},
		{"a: i32", "{ .reg .b32 tmp, %r; op tmp, %r, $a; }", "{ .reg .b32 tmp, %r; op tmp, %r, $a; }"},
		{"a: i1", "{ .reg .pred %p1; @!%p1 op $a; }", "{ .reg .pred %scratch_p1; @!%scratch_p1 op $a; }"},
		{"a: f16", "{ .reg .b16 %h<2>, %high; op {%h0, %h1}, %high, $a; }", "{ .reg .b16 %scratch_h<2>, %high; op {%scratch_h0, %scratch_h1}, %high, $a; }"},
		{"a: i64", "{ .reg .v2 .b64 %rd1; op %rd1.x, $a; }", "{ .reg .v2 .b64 %scratch_rd1; op %scratch_rd1.x, $a; }"},
		{"a: i32", "{ .reg .b32 %r1, %scratch_r1; op %r1, %scratch_r1, $a; }", "{ .reg .b32 %scratch__r1, %scratch_r1; op %scratch__r1, %scratch_r1, $a; }"},
		{"a: i32, k: i32 imm(0..1)", "{ .reg .b32 %r<2>; op %r$k, $a; }", "{ .reg .b32 %scratch_r<2>; op %scratch_r$k, $a; }"},
		{"a: ptr", "{ .reg .b64 %SP; op %SP, [$a]; }", "{ .reg .b64 %scratch_SP; op %scratch_SP, [$a]; }"},
		{"a: ptr", ".reg .pred op; lo: @op op.lo op, [$a]; bra lo;", "{ .reg .pred %local_op; %local_lo: @%local_op op.lo %local_op, [$a]; bra %local_lo; }"},
		{"a: i32", ".reg .b32 %t; op %t, $a;", "{ .reg .b32 %t; op %t, $a; }"},
		{"a: i32", "L1:op.shared::cta $a;", "{ L1: op.shared::cta $a; }"},
		{"a: i32", "{ bra END; op $a; END: }", "{ bra END; op $a; END: }"},
		{"a: i32", "{ op $a; } L: { op $a; }", "{ { op $a; } L: { op $a; } }"},
	} {
		call := loadLastCall(t, test.arguments, test.assembly, "")
		if actual := strings.ReplaceAll(lower.FormatAssembly(call).FormatWithNames(call.Intrinsic), "\n", " "); actual != test.expected {
			t.Errorf("%s:\n  actual %s\nexpected %s", test.assembly, actual, test.expected)
		}
		if custom := loadLastCall(t, test.arguments, test.assembly, `select = "custom"`); lower.FormatAssembly(custom) != custom.Form.Asm {
			t.Errorf("%s: the text of hand-written selection changed to %s", test.assembly, lower.FormatAssembly(custom))
		}
	}
}

func TestFormatConstantAtBounds(t *testing.T) {
	for _, test := range []struct{ operand, expected, expectedCustom string }{
		{"i1 imm", "0 1", "0 -1"},
		{"i1 orimm", "0 1", "0 -1"},
		{"u16 imm(any)", "0 65535", "0 -1"},
		{"i16 imm(1..32768)", "1 32768", "1 -32768"},
		{"i16 imm(any)", "-32768 32767", "-32768 32767"},
		{"s32 imm(-5..5)", "-5 5", "-5 5"},
		{"u32 orimm", "0 4294967295", "0 -1"},
		{"i32 orimm range(0..2147483648)", "0 2147483648", "0 -2147483648"},
		{"u64 orimm", "0 18446744073709551615", "0 -1"},
		{"s64 imm(any)", "-9223372036854775808 9223372036854775807", "-9223372036854775808 9223372036854775807"},
	} {
		for keys, expected := range map[string]string{"": test.expected, `select = "custom"`: test.expectedCustom} {
			call := loadLastCall(t, "k: "+test.operand, "op $k;", keys)
			lowest, highest := call.Args[0].GetConstantBounds()
			if actual := lower.FormatConstant(call, 2, lowest) + " " + lower.FormatConstant(call, 2, highest); actual != expected {
				t.Errorf("%s %s: actual %s, expected %s", test.operand, keys, actual, expected)
			}
		}
	}
}

func TestFormatFloatingPointConstant(t *testing.T) {
	for floatType, expected := range map[nvvm.Type]string{nvvm.F16: "0xC200", nvvm.BF16: "0xC040", nvvm.F32: "0fC0400000", nvvm.F64: "0dC008000000000000"} {
		if actual := floatType.FormatConstant(-3); actual != expected {
			t.Errorf("%s: actual %s, expected %s", floatType, actual, expected)
		}
	}
}

func TestLowerOperandClassifiesEachOperand(t *testing.T) {
	call := loadLastCall(t, "p: ptr.global, q: ptr.shared, a: i16 orimm, k: i32 imm(7)", "op {$d}, [$p], $q, $a, $k;", "")
	var actual []string
	for _, instruction := range lower.ListInstructions(testkit.FindRelease(t, 22), call.Intrinsic) {
		actual = append(actual, fmt.Sprint(instruction.Name, instruction.LowerOperand(2), instruction.LowerOperand(3), instruction.LowerOperand(4), instruction.LowerOperand(5)))
	}
	describe := func(name string, pointerType nvvm.Type, kind lower.OperandKind, value int64) string {
		return fmt.Sprint(name, lower.Operand{Kind: lower.Address}, lower.Operand{Kind: lower.Register, Type: pointerType},
			lower.Operand{Kind: kind, Type: nvvm.I16, Value: value}, lower.Operand{Kind: lower.Immediate, Type: nvvm.I32, Value: 7})
	}
	expected := []string{
		describe("PTX_op_R_A64", nvvm.I64, lower.Register, 0), describe("PTX_op_R_A32", nvvm.I32, lower.Register, 0),
		describe("PTX_op_I_A64", nvvm.I64, lower.Immediate, 1), describe("PTX_op_I_A32", nvvm.I32, lower.Immediate, 1),
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}
