package testkit

import (
	"strings"
	"testing"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/specfile"
)

// FindRelease returns a supported release.
func FindRelease(t testing.TB, number int) *nvvm.Release {
	t.Helper()
	r, err := nvvm.FindRelease(number)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// LoadCatalogue returns what a spec states for a release, and fails if it has an error.
func LoadCatalogue(t testing.TB, spec string, release int) *nvvm.Catalogue {
	t.Helper()
	var diagnostics diag.List
	c := specfile.ParseFiles([]specfile.File{{Name: "spec.toml", Data: []byte(spec)}}, &diagnostics).ExpandCatalogue(FindRelease(t, release))
	if diagnostics.HasErrors() {
		t.Fatalf("the spec does not load:\n%s", FormatDiagnostics(diagnostics.MergeDiagnostics()))
	}
	return c
}

// FormatDiagnostics returns findings as the commands print them.
func FormatDiagnostics(findings []diag.MergedDiagnostic) string {
	var b strings.Builder
	_ = diag.WriteText(&b, findings, false)
	return b.String()
}
