//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nvvmgen/gen/checkout/checkouttest"
)

// createApplyProcess returns an apply command whose temporary directory is temporaryDirectory.
func (c *checkoutFixture) createApplyProcess(temporaryDirectory string, args ...string) *exec.Cmd {
	command := exec.CommandContext(c.Context(), "nvvmgen", append([]string{"apply", "--tree", c.dir, "--llvm-dir", c.Prefix}, args...)...)
	command.Env = append(os.Environ(), "TMPDIR="+temporaryDirectory)
	return command
}

func TestConcurrentAppliesKeepEveryInclude(t *testing.T) {
	c := newFakeFixture(t, 22)
	names := []string{"alpha", "beta", "gamma", "delta"}
	errs := make(chan error)
	for _, name := range names {
		command := c.createApplyProcess(t.TempDir(), c.writeSpec(name+".toml", formatSpec(name)))
		go func() { errs <- command.Run() }()
	}
	for range names {
		if err := <-errs; err != nil {
			t.Error(err)
		}
	}
	for _, name := range names {
		c.expectDeclared(true, name, "__nvvm_"+name)
	}
}

func TestSignalLeavesNoPartialInstallation(t *testing.T) {
	c := newFakeFixture(t, 22)
	var names []string
	for i := range 150 {
		names = append(names, fmt.Sprint("op", i))
	}
	source, pristine := c.writeSpec("many.toml", formatSpec(names...)), c.readFiles()
	c.runCommand(0, "apply", source)
	installed := c.readFiles()
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGPIPE, syscall.SIGKILL} {
		c.runCommand(0, "apply", source, "--remove")
		c.expectUnchanged(pristine)
		temporaryDirectory := t.TempDir()
		command := c.createApplyProcess(temporaryDirectory, source)
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		exited := make(chan error, 1)
		go func() { exited <- command.Wait() }()
		// From the first staged file on, the signal is sent repeatedly.
		for isStaging := false; len(exited) == 0; {
			matches, _ := filepath.Glob(filepath.Join(c.dir, "clang/test/CodeGen/*/.nvvmgen-*"))
			if isStaging = isStaging || len(matches) > 0; isStaging {
				_ = command.Process.Signal(signal)
			}
		}
		if signal == syscall.SIGKILL {
			c.runCommand(0, "apply", c.writeSpec("other.toml", formatSpec("other")))
			for name := range c.readFiles() {
				if strings.Contains(name, "/.nvvmgen-") {
					t.Errorf("the run after SIGKILL left %s", name)
				}
			}
		} else if actual := c.readFiles(); !cmp.Equal(actual, pristine) && !cmp.Equal(actual, installed) {
			t.Errorf("%v left a partial installation: %q", signal, c.listChangedFiles(pristine))
		}
		if files := checkouttest.ReadFiles(t, temporaryDirectory); len(files) > 0 {
			t.Errorf("%v left temporary files: %q", signal, files)
		}
	}
	c.runCommand(0, "apply", source)
	c.expectDeclared(true, "op0", "op149", "other")
}

func TestClosedPipeDoesNotTerminateApply(t *testing.T) {
	c := newFakeFixture(t, 22)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	command := c.createApplyProcess(t.TempDir(), c.writeSpec("alpha.toml", formatSpec("alpha")))
	command.Stdout = writer
	if err := command.Run(); err != nil {
		t.Error(err)
	}
	c.expectDeclared(true, "alpha")
}
