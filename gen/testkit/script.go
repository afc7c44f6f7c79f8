package testkit

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"nvvmgen/gen/toolchain"
)

// RunScripts returns a tool that is a shell script, to simulate a failing tool.
func RunScripts(t testing.TB, name, text string) toolchain.Tool {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	// A child that another test forks meanwhile would keep the file busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+text+"\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	return toolchain.Tool{Path: path}
}
