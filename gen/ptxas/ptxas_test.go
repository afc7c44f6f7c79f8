package ptxas_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"nvvmgen/gen/ptx"
	"nvvmgen/gen/ptxas"
	"nvvmgen/gen/testkit"
	"nvvmgen/gen/toolchain"
)

func newAssembler(t *testing.T, tool toolchain.Tool) *ptxas.Assembler {
	t.Helper()
	a, err := ptxas.NewAssembler(t.Context(), tool, &toolchain.Pool{})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func newKernel(text string) ptxas.Kernel {
	return ptxas.Kernel{Body: ".reg .b32 %r<9>; .reg .b64 %d;\n" + text}
}

var sm80 = ptx.Subtarget{Target: ptx.Target{SM: 80}, PTX: 70}

func assembleTexts(t *testing.T, a *ptxas.Assembler, texts ...string) ([]ptxas.Result, error) {
	var jobs []ptxas.Job
	for _, text := range texts {
		jobs = append(jobs, ptxas.Job{Kernel: newKernel(text), Subtarget: sm80})
	}
	return a.AssembleJobs(t.Context(), jobs, ptxas.Compile)
}

func TestEveryTargetAcceptsEmptyKernel(t *testing.T) {
	a := newAssembler(t, testkit.FindPtxas(t))
	var jobs []ptxas.Job
	for _, minimum := range a.Subtargets.ListMinimumVersions() {
		jobs = append(jobs, ptxas.Job{Subtarget: minimum})
	}
	if len(jobs) < 20 {
		t.Fatalf("ptxas supports only %v", jobs)
	}
	results, err := a.AssembleJobs(t.Context(), jobs, ptxas.Compile)
	if err != nil {
		t.Fatal(err)
	}
	for i, result := range results {
		if !result.IsAccepted() {
			t.Errorf("%s: %v", jobs[i].Subtarget, result.Errors)
		}
	}
}

func TestInvalidKernelDoesNotAffectOthersInBatch(t *testing.T) {
	cases := []struct{ text, expected string }{
		{"add.s32 %r0, %r1, 1;", ""},
		{"add.s32 %r0 %r1;", "syntax error"},
		{"{\nadd.s32 %r0, %r1, 2;", "syntax error"},
		{"add.s32 %r0, %r1, 3;\nadd.s32 %r0, %r1, 4;", ""},
		{"add.s32 %r0, %r1, 5;\nfrob.s32 %r0;", "'frob'"},
		{"add.s32 %r0, %r1, 6; }", "syntax error"},
		{"add.s32 %r0, %r1, 7", "syntax error"},
		{"elect.sync %r0|_, -1;", "sm_90"},
		{"add.s32 %r0, %r1, 8;", ""},
	}
	var texts []string
	for _, c := range cases {
		texts = append(texts, c.text)
	}
	results, err := assembleTexts(t, newAssembler(t, testkit.FindPtxas(t)), texts...)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		if actual := strings.Join(results[i].Errors, "; "); !strings.Contains(actual, c.expected) || (actual == "") != (c.expected == "") {
			t.Errorf("%q: ptxas reported %q, expected %q", c.text, actual, c.expected)
		}
	}
}

func TestSweepMatchesExhaustiveSearch(t *testing.T) {
	a := newAssembler(t, testkit.FindPtxas(t))
	kernels := []ptxas.Kernel{
		newKernel("movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r1;"),
		newKernel("shfl.up.b32 %r0, %r1, %r2, %r3;"),
		newKernel("wgmma.fence.sync.aligned;"),
		newKernel("wmma.load.a.sync.row.m16n16k16.f16 {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}, [%d];"),
		newKernel("frob;"),
	}
	expected := []string{"sm_75 ptx78", "sm_30, withdrawn at sm_70 ptx64", "sm_90a ptx80", "sm_70 ptx60, withdrawn at sm_70 ptx63", "never"}
	sweeps, err := a.SweepKernels(t.Context(), kernels, ptxas.Parse)
	if err != nil {
		t.Fatal(err)
	}
	sampleSubtargets := slices.Collect(a.Subtargets.FilterSubtargets(func(p ptx.Subtarget) bool { return p.Target.SM == 70 || p.Target.SM == 90 }).ScanSubtargets())
	var jobs []ptxas.Job
	for i, k := range kernels {
		if gate, _ := ptx.InferGate(sweeps[i].Subtargets, a.Subtargets); strings.Replace(gate.String(), "sm_30 ptx32", "sm_30", 1) != expected[i] {
			t.Errorf("%s: the gate is %s, expected %s", k.Body, gate, expected[i])
		}
		for _, p := range sampleSubtargets {
			jobs = append(jobs, ptxas.Job{Kernel: k, Subtarget: p})
		}
	}
	results, err := a.AssembleJobs(t.Context(), jobs, ptxas.Compile)
	if err != nil {
		t.Fatal(err)
	}
	for i, result := range results {
		if sweeps[i/len(sampleSubtargets)].Subtargets.HasSubtarget(jobs[i].Subtarget) != result.IsAccepted() {
			t.Errorf("the sweep is wrong about %v: %v", jobs[i], result.Errors)
		}
	}
}

// wrapPtxas returns a ptxas that runs a command when its input has the marker.
func wrapPtxas(t *testing.T, marker, command string) toolchain.Tool {
	return testkit.RunScripts(t, "ptxas", fmt.Sprintf("for last; do :; done\nif grep -qs -e '%s' -- \"$last\"; then %s; fi\nexec '%s' \"$@\"",
		marker, command, testkit.FindPtxas(t).Path))
}

func TestFailureWithoutLineIsBisected(t *testing.T) {
	for command, crashed := range map[string]bool{
		"kill -SEGV $$": true,
		"exit 139":      true,
		"exit 1":        true,
		"echo 'ptxas fatal   : Memory allocation failure' >&2; exit 255":              true,
		"echo 'ptxas kernels.ptx, line 5; error   : Illegal' >&2; kill -SEGV $$":      true,
		"echo 'ptxas fatal   : Unresolved extern function' >&2; exit 255":             false,
		"echo 'ptxas <macro util>, line 5; error   : Illegal modifier' >&2; exit 255": false,
	} {
		results, err := assembleTexts(t, newAssembler(t, wrapPtxas(t, "13;", command)), "mov.b32 %r0, 11;", "mov.b32 %r0, 12;", "mov.b32 %r0, 13;", "mov.b32 %r0, 14;")
		if err != nil {
			t.Fatal(err)
		}
		for i, result := range results {
			if result.IsAccepted() != (i != 2) || result.Crashed != (i == 2 && crashed) {
				t.Errorf("%s: kernel %d: %+v", command, i, result)
			}
		}
	}
}

func TestBrokenToolReturnsError(t *testing.T) {
	slow := wrapPtxas(t, "entry", "exec sleep 5")
	slow.Timeout = time.Second
	for expected, tool := range map[string]toolchain.Tool{
		"even on an empty kernel": wrapPtxas(t, "entry", "exit 1"), "did not finish within 1s": slow,
		"terminated by signal 9": wrapPtxas(t, "entry", "kill -KILL $$"),
	} {
		if _, err := assembleTexts(t, newAssembler(t, tool), "mov.b32 %r0, 1;"); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
	if _, err := ptxas.NewAssembler(t.Context(), testkit.RunScripts(t, "ptxas", "exit 0"), &toolchain.Pool{}); err == nil {
		t.Error("NewAssembler accepted a program that always exits with status 0")
	}
}
