package cli_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"nvvmgen/gen/cli"
	"nvvmgen/gen/testkit"
	"nvvmgen/gen/toolchain"
)

func TestMain(m *testing.M) {
	testscript.Main(uncachedTests{m}, map[string]func(){
		"nvvmgen": func() { os.Exit(cli.RunCommandLine(os.Args[1:], os.Stdout, os.Stderr)) },
	})
}

// uncachedTests disables the cache in the test process, and not in a script's nvvmgen process.
type uncachedTests struct{ *testing.M }

func (m uncachedTests) Run() int {
	if err := os.Setenv(toolchain.CacheVariable, "off"); err != nil {
		panic(err)
	}
	return m.M.Run()
}

type testKey struct{}

// scriptRunner gives each script its own subtest, so that it can skip.
type scriptRunner struct{ *testing.T }

func (r scriptRunner) Run(name string, f func(testscript.T)) {
	r.T.Run(name, func(t *testing.T) { f(scriptRunner{t}) })
}

func (scriptRunner) Verbose() bool { return false }

// TestScripts runs testdata/script. Each script finds the example specs in
// $EXAMPLES, and has two commands of its own:
//
//	status N ARGS...   runs nvvmgen, and checks its exit status
//	needs TOOL...      skips without ptxas or llvmN; sets $LLVMN to the prefix
func TestScripts(t *testing.T) {
	examples := filepath.Join(t.TempDir(), "examples")
	if err := os.CopyFS(examples, testkit.Examples); err != nil {
		t.Fatal(err)
	}
	testscript.RunT(scriptRunner{t}, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			env.Setenv("LLVM_PTXAS_EXECUTABLE", os.Getenv("LLVM_PTXAS_EXECUTABLE"))
			env.Setenv(toolchain.CacheVariable, "off")
			env.Values[testKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": checkExitStatus, "needs": requireTools},
	})
}

func checkExitStatus(ts *testscript.TestScript, _ bool, args []string) {
	actual := 0
	err := ts.Exec("nvvmgen", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		actual = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(actual) != args[0] {
		ts.Fatalf("exit status %d, expected %s", actual, args[0])
	}
}

func requireTools(ts *testscript.TestScript, _ bool, tools []string) {
	t := ts.Value(testKey{}).(scriptRunner)
	for _, name := range tools {
		var release int
		if _, err := fmt.Sscanf(name, "llvm%d", &release); err == nil {
			ts.Setenv("LLVM"+strconv.Itoa(release), testkit.FindLLVM(t, release).Prefix)
		} else {
			testkit.FindPtxas(t)
		}
	}
}
