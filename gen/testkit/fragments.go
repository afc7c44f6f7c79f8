package testkit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nvvmgen/gen/backend/tablegen"
	"nvvmgen/gen/importer"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/toolchain"
)

// ImportFragments returns the declarations that the tools of l find in a generated
// IntrinsicsNVVM.td and BuiltinsNVPTX.def or .td, without any of upstream's.
func ImportFragments(t testing.TB, l *toolchain.LLVM, intrinsics, builtins []byte) (*nvvm.Catalogue, error) {
	t.Helper()
	prelude := tablegen.GenerateBuiltinsStub(l.Release)
	if !l.Release.Clang.TableGen {
		upstream, err := importer.ReadInstalledBuiltins(l)
		if err != nil {
			return nil, err
		}
		// The fragment needs upstream's macros, which end at the first #undef, but not its builtins.
		macros, _, _ := strings.Cut(upstream, "\n#undef")
		prelude = "#pragma push_macro(\"TARGET_BUILTIN\")\n#undef TARGET_BUILTIN\n#define TARGET_BUILTIN(...)\n" + macros + "\n#pragma pop_macro(\"TARGET_BUILTIN\")\n"
	}
	files := map[string][]byte{}
	paths, _ := filepath.Glob(filepath.Join(l.GetIncludeDirectory(), "llvm/*/*.td"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files["llvm/include"+strings.TrimPrefix(path, l.GetIncludeDirectory())] = content
	}
	files["llvm/CMakeLists.txt"] = fmt.Appendf(nil, "set(LLVM_VERSION_MAJOR %d)", l.Release.Number)
	files[nvvm.IntrinsicsPath] = intrinsics
	files[l.Release.Clang.GetBuiltinsPath()] = append([]byte(prelude), builtins...)
	checkout := t.TempDir()
	for name, content := range files {
		path := filepath.Join(checkout, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666)); err != nil {
			return nil, err
		}
	}
	return importer.LoadCatalogue(t.Context(), checkout, importer.Options{Tools: l.Prefix})
}
