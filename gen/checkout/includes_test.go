package checkout

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"nvvmgen/gen/backend"
	"nvvmgen/gen/backend/tablegen"
	"nvvmgen/gen/nvvm"
)

func TestRemoveIncludeUndoesAddInclude(t *testing.T) {
	artifacts, err := tablegen.Backend{}.GenerateArtifacts(&nvvm.Catalogue{Release: nvvm.Releases[0]}, backend.Options{InstallationName: "spec"})
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		installation := rapid.SampledFrom(artifacts).Draw(t, "artifact").Installation
		lines := rapid.SliceOf(rapid.SampledFrom([]string{"", "def x;", `include "other.td"`})).Draw(t, "lines")
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		text := strings.Join(append([]string{"// top", "#undef BUILTIN"}, lines...), end)
		included, err := addInclude(installation, text)
		if again, _ := addInclude(installation, included); err != nil || again != included || strings.Count(included, installation.IncludeName) != 1 {
			t.Fatalf("%v: %q, and then %q", err, included, again)
		}
		if strings.Count(included, end) != strings.Count(included, "\n") {
			t.Fatalf("%q has mixed line endings", included)
		}
		if restored := removeInclude(installation, included); restored != text {
			t.Fatalf("%q became %q", text, restored)
		}
	})
}

func TestInstallationNameIsSanitized(t *testing.T) {
	for source, expected := range map[string]string{
		"spec": "spec", "New.toml": "new", "a.toml, b.toml": "a_b", `../"x" %s`: "_x_s", "é.toml": "c3a9",
	} {
		if actual := deriveInstallationName(source); actual != expected {
			t.Errorf("%q: got %q, expected %q", source, actual, expected)
		}
	}
}
