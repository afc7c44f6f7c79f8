//go:build unix

package output

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// These tests change the whole process, so nothing in the package is parallel.

// A limit on the size of files fails a write half-way, as a full disk does.
func TestFullDiskChangesNoFile(t *testing.T) {
	checkRecoveryAfterFailure(t, t.TempDir(), syscall.EFBIG, func(run func(context.Context) error) error {
		var original syscall.Rlimit
		requireNoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &original))
		requireNoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 512 << 10, Max: original.Max}))
		defer func() { requireNoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &original)) }()
		return run(t.Context())
	})
}

func TestReadOnlyDirectoryChangesNoFile(t *testing.T) {
	const nobody = 65534
	if os.Geteuid() == 0 {
		if err := syscall.Seteuid(nobody); err != nil {
			t.Skip("no directory is read-only to root:", err)
		}
		t.Cleanup(func() { requireNoError(t, syscall.Seteuid(0)) })
	}
	dir, err := os.MkdirTemp("", "read-only")
	if err != nil {
		t.Skip("the temporary directory is root's alone:", err)
	}
	defer os.RemoveAll(dir)
	checkRecoveryAfterFailure(t, dir, fs.ErrPermission, func(run func(context.Context) error) error {
		requireNoError(t, os.Chmod(filepath.Join(dir, "test"), 0o555))
		defer func() { requireNoError(t, os.Chmod(filepath.Join(dir, "test"), 0o777)) }()
		return run(t.Context())
	})
}
