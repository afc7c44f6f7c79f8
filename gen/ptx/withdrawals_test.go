package ptx_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"nvvmgen/gen/ptx"
	"nvvmgen/gen/testkit"
)

func TestPtxasWithdrawsEachFormWhereTheTableSays(t *testing.T) {
	const fragment = "{r,r,r,r,r,r,r,r}"
	samples := []string{
		"shfl.up.b32 r, r, r, r;",
		"vote.all.pred p, p;",
		"wmma.load.a.sync.row.m16n16k16.f16 " + fragment + ", [d];",
		"wmma.mma.sync.aligned.row.row.m16n16k16.f32.f32.satfinite " + fragment + "," + fragment + "," + fragment + "," + fragment + ";",
	}
	ptxas, dir := testkit.FindPtxas(t), t.TempDir()
	isAccepted := func(sm, version uint8, asm string) bool {
		kernel := fmt.Sprintf(".version %d.%d\n.target sm_%d\n.address_size 64\n.entry k() { .reg .b32 r; .reg .b64 d; .reg .pred p; %s }\n", version/10, version%10, sm, asm)
		source := filepath.Join(dir, "k.ptx")
		if err := os.WriteFile(source, []byte(kernel), 0o666); err != nil {
			t.Fatal(err)
		}
		result, err := ptxas.RunCommand(t.Context(), nil, "-arch", "sm_75", "-o", filepath.Join(dir, "k.cubin"), source)
		if err != nil {
			t.Fatal(err)
		}
		return result.ExitCode == 0
	}
	for _, sample := range samples {
		withdrawals := ptx.ParseProgram(sample).Statements[0].ListWithdrawals(false)
		if len(withdrawals) != 1 {
			t.Fatalf("%s has %d withdrawals, expected 1", sample, len(withdrawals))
		}
		w := withdrawals[0]
		if isAccepted(70, w.Version, sample) || !isAccepted(70, w.Version-1, sample) || w.SM != 0 && !isAccepted(62, w.Version, sample) {
			t.Errorf("ptxas does not withdraw %s at sm_%d and PTX %d", w.Description, w.SM, w.Version)
		}
	}
}
