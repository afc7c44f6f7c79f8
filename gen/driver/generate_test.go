package driver_test

import (
	"io"
	"testing"

	"nvvmgen/gen/cli"
)

// BenchmarkGenerateCatalogue runs generate in this process, for use with -cpuprofile.
func BenchmarkGenerateCatalogue(b *testing.B) {
	for b.Loop() {
		if status := cli.RunCommandLine([]string{"generate", "builtin:", "--out", b.TempDir()}, io.Discard, io.Discard); status != 0 {
			b.Fatalf("exit status %d, expected 0", status)
		}
	}
}
