package ptx_test

import (
	"strings"
	"testing"

	"nvvmgen/gen/ptx"
)

// operandBits makes $0 to $3 32 bits wide, and $4 64.
var operandBits = []int{32, 32, 32, 32, 64}

const countdown = "{ .reg .pred %p; .reg .b32 %n; mov.b32 %n, $1; top: sub.s32 %n, %n, 1; setp.gt.s32 %p, %n, 0; @%p bra top; mov.b32 $0, %n; }"

func TestRespellingsHaveOneCanonicalForm(t *testing.T) {
	for _, texts := range [][]string{
		{"add.s32 $0, $1, $2;", "add .u32\t$0,$2,$1 ;", "{ .reg .b32 %t; add.s32 %t, $1, $2; mov.u32 $0, %t; }"},
		{"mad.lo.s32 $0, $1, $2, $3;", "mad.lo.u32 $0, $2, $1, $3;"},
		{"max.f32 $0, $1, $2, $3;", "max.f32 $0, $3, $1, $2;"},
		{"mad.rn.f32 $0, $1, $2, $3;", "fma.rn.f32 $0, $2, $1, $3;"},
		{"and.b32 $0, $1, 16;", "and.b32 $0, 0x10, $1;", "and.b32 $0, $1, 020;", "and.b32 $0, $1, 0b10000U;"},
		{"and.b32 $0, $1, -1;", "and.b32 $0, $1, 0xFFFFFFFF;"},
		{"vote.sync.all.pred $0, $1, -1;", "vote.all.sync.pred $0, $1, 0xffffffff;"},
		{"add.rn.ftz.f32 $0, $1, -1.0;", "add.ftz.rn.f32 $0, $1, 0fBF800000;"},
		{"mov.f32 $0, 0f3F800000;", "mov.b32 $0, 0x3f800000;"},
		{"setp.gt.u32 $0, $1, $2;", "setp.lo.u32 $0, $2, $1;", "setp.hi.u32 $0, $1, $2;"},
		{"ld.shared.u32 $0, [$4];", "ld.weak.shared::cta.b32 $0, [$4+0];", "ld.shared.s32 $0, [ $4 ];", "ld.shared.f32 $0, [$4];"},
		{"atom.global.add.u32 $0, [$4], $1;", "atom.add.relaxed.gpu.global.s32 $0, [$4], $1;"},
		{"mbarrier.arrive.shared.b64 $4, [$1];", "mbarrier.arrive.release.cta.shared::cta.b64 $4, [$1];"},
		{"bar.sync 0;", "barrier.sync.aligned 0;", "barrier.cta.sync.aligned 0x0;", "bar.cta.sync 0;"},
		{"barrier.cluster.wait;", "barrier.cluster.wait.acquire;"},
		{"membar.gl;", "fence.sc.gpu;"},
		{"fence.gpu;", "fence.acq_rel.gpu;"},
		{"{ .reg .b32 %a, %b; not.b32 %a, $1; brev.b32 %b, $2; sub.s32 $0, %a, %b; }",
			"{ .reg .b32 %r<2>; brev.b32 %r0, $2; not.b32 %r1, $1; sub.s32 $0, %r1, %r0; }"},
		{"{ .reg .b32 %lo, %hi; mov.b64 {%lo, %hi}, $4; mov.b32 $0, %hi; }", "{ .reg .v2 .b32 %v; mov.b64 %v, $4; mov.b32 $0, %v.y; }"},
		{countdown, strings.NewReplacer("top", "again", "%n", "%count", "%p", "%more").Replace(countdown)},
		{"{ .local .b32 a; st.local.b32 [a], $1; }", "{ .local .b32 b; st.local.u32 [b], $1; }"},
	} {
		for _, text := range texts[1:] {
			if expected, actual := ptx.CanonicalizeProgram(texts[0], operandBits), ptx.CanonicalizeProgram(text, operandBits); actual != expected {
				t.Errorf("%q and %q differ:\n%s\n%s", texts[0], text, expected, actual)
			}
		}
	}
}

func TestDifferentOperationsHaveDifferentCanonicalForms(t *testing.T) {
	texts := []string{
		"sub.s32 $0, $1, $2;", "sub.s32 $0, $2, $1;", "sub.sat.s32 $0, $1, $2;", "sub.f32 $0, $1, $2;", "sub.rn.f32 $0, $1, $2;",
		"min.s32 $0, $1, $2;", "min.u32 $0, $1, $2;", "mul.hi.s32 $0, $1, $2;", "mul.hi.u32 $0, $1, $2;",
		"mad.lo.s32 $0, $1, $2, $3;", "mad.lo.s32 $0, $1, $3, $2;", "mad.wide.s32 $4, $1, $2, -1;", "mad.wide.s32 $4, $1, $2, 0xffffffff;",
		"dp4a.u32.s32 $0, $1, $2, $3;", "dp4a.u32.s32 $0, $2, $1, $3;", "dp4a.s32.u32 $0, $1, $2, $3;",
		"vadd4.u32.u32.u32 $0, $1.b0000, $2.b7654, $3;", "vadd4.u32.u32.u32 $0, $2.b7654, $1.b0000, $3;", "vadd4.u32.u32.u32 $0.b0, $1.b0000, $2.b7654, $3;",
		"cvt.rn.f32.s32 $0, $1;", "cvt.rn.s32.f32 $0, $1;", "cvt.rn.f32.u32 $0, $1;",
		"setp.lt.s32 $0, $1, $2;", "setp.gt.s32 $0, $1, $2;", "setp.lt.u32 $0, $1, $2;", "setp.lt.s32 $0|$3, $1, $2;", "setp.lt.s32 $3|$0, $1, $2;",
		"mov.b32 $0, 10;", "mov.b32 $0, 010;", "mov.b32 $0, -10;", "mov.f32 $0, 0.0;", "mov.f32 $0, -0.0;", "mov.b64 $4, -1;", "mov.b64 $4, 0xffffffff;",
		"mov.u32 $0, %tid.x;", "mov.u32 $0, %tid.y;", "mov.b32 $0, $1;", "@$2 mov.b32 $0, $1;", "@!$2 mov.b32 $0, $1;", "@$3 mov.b32 $0, $1;",
		"mov.b64 {$0, $1}, $4;", "mov.b64 {$1, $0}, $4;", "mov.b64 {$0, _}, $4;", "mov.b64 {_, $0}, $4;",
		"ld.s8 $0, [$4];", "ld.u8 $0, [$4];", "ld.s32 $4, [$1];", "ld.u32 $4, [$1];", "ld.u32 $4, [$1+4];", "ld.u32 $4, [$1+-4];",
		"ld.shared.u32 $0, [$4];", "ld.shared::cluster.u32 $0, [$4];", "ld.relaxed.gpu.u32 $0, [$4];", "ld.u32 $0, [$4];",
		"atom.add.u32 $0, [$4], $1;", "atom.sys.add.u32 $0, [$4], $1;", "atom.acquire.add.u32 $0, [$4], $1;", "atom.add.f32 $0, [$4], $1;",
		"cp.async.bulk.global.shared::cluster [$4], [$1], $2;", "cp.async.bulk.shared::cluster.global [$4], [$1], $2;",
		"mma.sync.row.col.f32 $0, $1, $2, $3;", "mma.sync.col.row.f32 $0, $1, $2, $3;",
		"createpolicy.fractional.L2::evict_first.L2::evict_unchanged.b64 $4;", "createpolicy.fractional.L2::evict_unchanged.L2::evict_first.b64 $4;",
		"unlisted.a.b $0, $1;", "unlisted.b.a $0, $1;", "bar.sync 0;", "barrier.sync 0;", "membar.gl;", "fence.gpu;",
		"st.u32 [$4], $1; fence.gpu;", "fence.gpu; st.u32 [$4], $1;",
		"ld.u32 $0, [$4]; ld.u32 $1, [$4];", "ld.u32 $1, [$4]; ld.u32 $0, [$4];",
		"mov.u32 $0, %clock; mov.u32 $1, %clock;", "mov.u32 $1, %clock; mov.u32 $0, %clock;",
		"not.b32 $0, $1; add.s32 $0, $0, 1;", "add.s32 $0, $1, 1; not.b32 $0, $0;",
		"add.cc.u32 $0, $2, $3; addc.u32 $1, 0, 0;", "addc.u32 $1, 0, 0; add.cc.u32 $0, $2, $3;",
		"mov.b32 $0, 1; @$2 mov.b32 $0, $1;", "mov.b32 $0, 2; @$2 mov.b32 $0, $1;", "@$2 mov.b32 $0, $1; mov.b32 $0, 1;",
		"{ .local .b32 a; cvta.local.u64 $4, a; }", "{ .local .b32 a[2]; cvta.local.u64 $4, a; }",
		countdown, strings.Replace(strings.Replace(countdown, "top:", "", 1), "setp", "top: setp", 1), strings.Replace(countdown, "@%p", "@!%p", 1),
	}
	textsByForm := map[string]string{}
	for _, text := range texts {
		form := ptx.CanonicalizeProgram(text, operandBits)
		if other, found := textsByForm[form]; found {
			t.Errorf("%q and %q have one form: %s", other, text, form)
		}
		textsByForm[form] = text
	}
}

func FuzzCanonicalize(f *testing.F) {
	for _, seed := range []string{countdown, "ld.u32 $0, [$9+0];", "t: .branchtargets a, b; brx.idx $1, t; a: b:", "setp.gt -1;", "mov [-0];"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if first, second := ptx.CanonicalizeProgram(text, operandBits), ptx.CanonicalizeProgram(text, operandBits); first != second {
			t.Errorf("%q has two forms: %q and %q", text, first, second)
		}
	})
}
