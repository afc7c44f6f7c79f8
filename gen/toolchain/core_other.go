//go:build !unix

package toolchain

func disableCoreDumps() {}
