package specfile_test

import (
	"regexp"
	"strings"
	"testing"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/specfile"
	"nvvmgen/gen/testkit"
)

// buildFamilySpec returns a spec of one family with lines, and with each required key that they do not set.
func buildFamilySpec(lines string) string {
	spec := "format = 1\n[intrinsic.f]\n"
	familyLines, _, _ := strings.Cut(lines, "\n[")
	for _, line := range []string{`name = "f"`, `memory = "any"`, `requires = "any"`, `asm = "nop;"`} {
		if !regexp.MustCompile(`(?m)^\W*` + strings.Fields(line)[0] + ` =`).MatchString(familyLines) {
			spec += line + "\n"
		}
	}
	return spec + lines + "\n"
}

// collectDiagnostics loads specs as a.toml, b.toml and so on, and returns the diagnostics of every release.
func collectDiagnostics(specs ...string) []diag.MergedDiagnostic {
	var files []specfile.File
	for i, spec := range specs {
		files = append(files, specfile.File{Name: string(rune('a'+i)) + ".toml", Data: []byte(spec)})
	}
	var diagnostics diag.List
	spec := specfile.ParseFiles(files, &diagnostics)
	for _, r := range nvvm.Releases {
		spec.ExpandCatalogue(r)
	}
	return diagnostics.MergeDiagnostics()
}

func requireOneDiagnostic(t *testing.T, actual []diag.MergedDiagnostic, rule, message string) diag.MergedDiagnostic {
	t.Helper()
	if len(actual) != 1 || actual[0].Rule != rule || !strings.Contains(actual[0].Message, message) {
		t.Fatalf("expected one %s diagnostic that contains %q; got %d:\n%s", rule, message, len(actual), testkit.FormatDiagnostics(actual[:min(len(actual), 5)]))
	}
	return actual[0]
}
