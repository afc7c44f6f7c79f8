package toolchain

import (
	"os"
	"path"
	"slices"
	"strings"
)

// removedVariables match the environment variables that add options, search
// paths or output to a tool. Others are inherited, since a tool can be a wrapper
// script or need LD_LIBRARY_PATH.
var removedVariables = []string{
	// FileCheck and lit.
	"FILECHECK_*", "LIT_*",
	// LLVM's support library, and the jobserver that LLVM and ptxas can join.
	"LLVM_DISABLE_*", "LLVM_ENABLE_*", "LLVM_SYMBOLIZER_*", "LLVM_OVERRIDE_*", "LLVM_IGNORED_ENV_VAR", "MAKEFLAGS",
	// Clang's driver.
	"CCC_*", "CC_PRINT_*", "CC_LOG_*", "CL", "_CL_", "CLANG_NO_DEFAULT_CONFIG", "CLANG_CRASH_*", "CLANG_MODULE_*", "CLANG_TOOLCHAIN_*",
	"FORCE_CLANG_DIAGNOSTICS_CRASH", "COMPILER_PATH", "CPATH", "*_INCLUDE_PATH", "SOURCE_DATE_EPOCH",
	// The CUDA toolkit.
	"NVCC_*_FLAGS", "PTXAS_FLAGS", "PTXAS_OPTIONS",
	// Message language and color.
	"LANG", "LANGUAGE", "LC_*", "CLICOLOR*", "FORCE_COLOR",
}

// buildEnvironment returns the environment of a tool's process.
func buildEnvironment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(removedVariables, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
	})
	// llc aborts to reject an intrinsic, and a symbolized stack trace takes seconds.
	return append(inherited, "LC_ALL=C", "LLVM_DISABLE_SYMBOLIZATION=1", "LLVM_DISABLE_CRASH_REPORT=1", "LLVM_ENABLE_SYMBOLIZER_MARKUP=1")
}
