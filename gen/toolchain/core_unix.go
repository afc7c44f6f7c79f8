//go:build unix

package toolchain

import "syscall"

// disableCoreDumps sets a limit that the tools inherit, since llc aborts to reject an
// intrinsic, hundreds of times in one command. A limit of one byte, unlike zero,
// also stops a core dump that Linux would pipe to a crash reporter.
func disableCoreDumps() {
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{Cur: 1, Max: 1})
}
