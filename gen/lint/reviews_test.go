package lint_test

import (
	"testing"

	"nvvmgen/gen/lint"
	"nvvmgen/gen/testkit"
)

// Each of these is a patch as it was sent to LLVM, with what its reviewers found.

func checkReviewedSpec(t *testing.T, opts lint.Options, spec string) {
	t.Helper()
	matchComments(t, spec, lintSpec(spec, opts))
}

func TestReviewD100394AsyncCopies(t *testing.T) {
	checkReviewedSpec(t, lint.Options{}, `format = 1
[defaults]
requires = "sm_80 ptx70"

[intrinsic.silent] # error [missing-key] memory is required
name = "cp.async.commit.group"
asm = "cp.async.commit_group;"

[intrinsic.copy]
name = "cp.async.ca.shared.global.4"
args = [
  "dst: ptr", # error [addrspace] dst: ptr.shared
  "src: ptr", # error [addrspace] src: ptr.global
]
memory = "any"
asm = "cp.async.ca.shared.global [$dst], [$src], 4;"

[intrinsic.wait]
name = "cp.async.wait.group"
args = "pending: i32 imm(any)"
memory = "any"
asm = "cp.async.wait_group $pending;"
builtin.prototype = "void(int)" # error [builtin-constant] _Constant

[intrinsic.arrive]
name = "cp.async.mbarrier.arrive.shared"
args = "barrier: ptr align(8)" # error [addrspace] barrier: ptr.shared
memory = "any"
needs = "mbarrier_init" # error [companion] absent
asm = "cp.async.mbarrier.arrive.shared.b64 [$barrier];"
`)
}

func TestReviewD100124Reductions(t *testing.T) {
	const family = `format = 1
[intrinsic.redux]
ret = "d: s32"
memory = "inaccessible"
attrs = "convergent"
requires = "sm_80 ptx70"
`
	against := testkit.LoadCatalogue(t, family+`name = "redux.sync.max"
args = ["a: s32", "mask: i32"]
asm = "redux.sync.max.s32 $d, $a, $mask;"
builtin = true`, 22)
	headers := readHeaders(t, "int f(int a) { return __nvvm_reduce_add(~0u, a); }")
	checkReviewedSpec(t, lint.Options{Against: against, CUDA: headers}, family+`axes.op = ["max", "add"]
name = "redux.sync.{op}"  # error [name-clash] LLVM 22 has llvm.nvvm.redux.sync.max as i32\(i32, i32\), not i32\(i32\)
args = "a: s32"
asm = "redux.sync.{op}.s32 $d, $a, 0xffffffff;"
when."op=max".builtin = true # error [name-clash] int\(int, int\), not int\(int\)
when."op=add".builtin = "__nvvm_reduce_add" # warning [cuda-header] use __nvvm_reduce_add at .*h:1
`)
}

func TestReviewD17657NamedBarriers(t *testing.T) {
	checkReviewedSpec(t, lint.Options{}, `format = 1
[intrinsic.barrier]
name = "barrier"
args = ["id: i32", "threads: i32"]
memory = "any"
attrs = "noduplicate" # error [conv-missing] under a branch.*"convergent" in place of "noduplicate"
requires = "any"
asm = "bar.sync $id, $threads;"
`)
}

func TestReviewTargetPrefixThread(t *testing.T) {
	checkReviewedSpec(t, lint.Options{}, `format = 1
[intrinsic.tid]
name = "read.ptx.sreg.tid.x"
ret = "d: i32"
memory = "none"
requires = "any"
asm = "mov.u32 $d, %tid.x;"
builtin = "__builtin_ptx_read_tid_x" # warning [legacy-name] name it __nvvm_read_tid_x
`)
}

func TestReviewD39822WarpExchange(t *testing.T) {
	checkReviewedSpec(t, lint.Options{}, `format = 1
[intrinsic.exchange]
name = "{op}.sync"
cases = [
  { op = "shfl", insn = "shfl.sync.idx.b32", more = ", 0, 31" },
  { op = "match", insn = "match.any.sync.b32" },
]
ret = "d: i32"
args = ["mask: i32", "a: i32"]
memory = "none" # error [exchange-pure] merged into one; fix: write memory = "inaccessible"
attrs = "convergent"
requires = "sm_70 ptx60"
asm = "{insn} $d, $a{more}, $mask;"
`)
}
