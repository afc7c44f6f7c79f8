package checkout

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nvvmgen/gen/backend/cpp"
	"nvvmgen/gen/nvvm"
)

// detectHooks sets the fields of dialect that generated C++ depends on. Each comes
// from the first of rows that matches the checkout in directory. If none does, the
// error is reported only when a hook is needed.
func detectHooks(directory string, rows []*nvvm.Release, dialect *nvvm.Release) {
	containsText := func(path, text string) bool {
		content, _ := os.ReadFile(filepath.Join(directory, path))
		return strings.Contains(string(content), text)
	}
	findRow := func(matches func(*nvvm.Release) bool) *nvvm.Release {
		return rows[max(0, slices.IndexFunc(rows, matches))]
	}
	dialect.Clang.LoweringFile = findRow(func(row *nvvm.Release) bool {
		return containsText(row.Clang.LoweringFile, cpp.LoweringFunction+"(")
	}).Clang.LoweringFile
	sema := findRow(func(row *nvvm.Release) bool { return containsText(row.Clang.SemaFile, row.Clang.SemaFunction+"(") })
	dialect.Clang.SemaFile, dialect.Clang.SemaFunction = sema.Clang.SemaFile, sema.Clang.SemaFunction
	if containsText(cpp.UpgradePath, "UpgradeIntrinsicCall") {
		dialect.IR.UpgradeHasEnumerators = containsText(cpp.UpgradePath, "IntrinsicsNVPTX.h")
		dialect.IR.HasGetOrInsertDeclaration = containsText(cpp.UpgradePath, "Intrinsic::getOrInsertDeclaration")
	}
}
