//go:build linux

package importer_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/importer"
	"nvvmgen/gen/lint"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/testkit"
)

// jobVariable names a depth. It makes the test binary load the LLVM in its
// argument and end, so that a benchmark can measure that alone.
const jobVariable = "NVVMGEN_TEST_DEPTH"

func TestMain(m *testing.M) {
	depth, err := strconv.Atoi(os.Getenv(jobVariable))
	if err != nil {
		m.Run()
		return
	}
	c, err := importer.LoadCatalogue(context.Background(), os.Args[1], importer.Options{Depth: importer.Depth(depth)})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	if importer.Depth(depth) == importer.Audit {
		lint.CheckCatalogues([]*nvvm.Catalogue{c}, lint.Options{}, &diag.List{})
	}
}

func measureLoad(b *testing.B, depth importer.Depth) {
	b.Setenv(jobVariable, strconv.Itoa(int(depth)))
	measureProcess(b, os.Args[0], testkit.FindLLVM(b, 22).Prefix)
}

// measureProcess reports the time of a process, its CPU time with its children's, and
// the peak memory of the largest of them.
func measureProcess(b *testing.B, name string, args ...string) {
	var peak int64
	var cpu time.Duration
	for b.Loop() {
		cmd := exec.Command(name, args...)
		if err := cmd.Run(); err != nil {
			b.Fatal(err)
		}
		peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(float64(peak)/1024, "peak-MB")
}

func BenchmarkDeclarations(b *testing.B) {
	l := testkit.FindLLVM(b, 22)
	b.Run("load", func(b *testing.B) { measureLoad(b, importer.Declarations) })
	b.Run("plain-dump", func(b *testing.B) {
		measureProcess(b, testkit.FindTool(b, l, "llvm-tblgen").Path, "--dump-json", "-I", l.GetIncludeDirectory(), filepath.Join(l.GetIncludeDirectory(), "llvm/IR/Intrinsics.td"))
	})
}

func BenchmarkAudit(b *testing.B) { measureLoad(b, importer.Audit) }

func BenchmarkInstructions(b *testing.B) { measureLoad(b, importer.Instructions) }
