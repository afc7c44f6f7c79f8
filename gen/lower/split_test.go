package lower_test

import (
	"testing"

	"nvvmgen/gen/lower"
	"nvvmgen/gen/testkit"
)

func TestSplitInstructionHasAnOperandForEachRegister(t *testing.T) {
	c := testkit.LoadCatalogue(t, `format = 1
[intrinsic.f]
name = "f"
ret = "d: i128"
args = ["v: v2i32", "v_0: i32 orimm", "a: i128", "b: i128", "flag: i1 imm"]
memory = "any"
requires = "any"
asm = "f.{flag} $d, {$v}, $v_0, $a, $a, {$b};"
`, 22)
	instructions := lower.ListInstructions(c.Release, c.ListIntrinsics()[0])
	const expected = `{
.reg .b128 %packed_d;
.reg .b128 %packed_a;
mov.b128 %packed_a, {$a_0, $a_1};
f.1 %packed_d, {$v__0, $v__1}, $v_0, %packed_a, %packed_a, {$b_0, $b_1};
mov.b128 {$d_0, $d_1}, %packed_d;
}`
	last := instructions[len(instructions)-1]
	if actual := lower.FormatAssembly(last.Call).FormatWithNames(last.Intrinsic); actual != expected {
		t.Errorf("the assembly string is\n%s\nexpected\n%s", actual, expected)
	}
	if orImm, flag := last.LowerOperand(4), last.LowerOperand(9); orImm.Kind != lower.Immediate || flag.Kind != lower.BoundImmediate || flag.Value != 1 {
		t.Errorf("the constants are lowered to %+v and %+v", orImm, flag)
	}
}
