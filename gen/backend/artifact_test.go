package backend_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nvvmgen/gen/backend"
	"nvvmgen/gen/backend/docs"
	"nvvmgen/gen/backend/littest"
	"nvvmgen/gen/backend/tablegen"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/testkit"
)

const symbolSpec = validSpec + `[intrinsic.mask]
name = "a_mask"
doc = "One paragraph.\n\nAnother."
args = "bits: u16 imm(1..40000)"
memory = "any"
requires = "any"
asm = "pmevent.mask $bits;"
`

func generateArtifacts(t *testing.T, b backend.Backend, release int, options backend.Options) []backend.Artifact {
	t.Helper()
	artifacts, err := b.GenerateArtifacts(testkit.LoadCatalogue(t, symbolSpec, release).LegalizeForRelease(), options)
	if err != nil {
		t.Fatal(err)
	}
	return artifacts
}

func TestSymbolsSpanTheirDefinitions(t *testing.T) {
	expected := []string{
		"intrinsic llvm.nvvm.a_mask llvm.nvvm.a_mask", "intrinsic llvm.nvvm.redux.sync.add llvm.nvvm.redux.sync.add",
		"builtin __nvvm_redux_sync_add __nvvm_redux_sync_add",
		"helper PTX_a_mask_UIMM16 llvm.nvvm.a_mask", "helper PTX_a_mask_IMM_bits llvm.nvvm.a_mask",
		"instruction PTX_a_mask llvm.nvvm.a_mask", "instruction PTX_redux_sync_add llvm.nvvm.redux.sync.add",
	}
	for release, isInline := range map[int]bool{19: false, 21: true, 22: false} {
		var actual []string
		for _, artifact := range generateArtifacts(t, tablegen.Backend{}, release, backend.Options{Inline: isInline}) {
			lines := strings.Split(string(artifact.Content), "\n")
			for _, symbol := range artifact.Symbols {
				actual = append(actual, string(symbol.Kind)+" "+symbol.Name+" "+symbol.Definition)
				record, lastLine := symbol.Name, lines[symbol.LastLine-1]
				if symbol.Kind == backend.IntrinsicSymbol {
					record = nvvm.DeriveRecordName(record)
				}
				if !strings.Contains(lines[symbol.FirstLine-1], record) || strings.TrimRight(lastLine, ";})") == lastLine || strings.HasPrefix(lines[symbol.LastLine], " ") {
					t.Errorf("LLVM %d: %+v does not span its definition in:\n%s", release, symbol, artifact.Content)
				}
			}
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("LLVM %d (-expected +actual):\n%s", release, diff)
		}
	}
}

func TestPatternsMatchEveryArtifact(t *testing.T) {
	expectMatch := func(patterns []string, name string) {
		if !slices.ContainsFunc(patterns, func(pattern string) bool { isMatch, _ := path.Match(pattern, name); return isMatch }) {
			t.Errorf("%s matches none of %q", name, patterns)
		}
	}
	for _, b := range []backend.Backend{tablegen.Backend{}, littest.Backend{}, docs.Backend{}} {
		for _, release := range []int{19, 22} {
			for _, artifact := range generateArtifacts(t, b, release, backend.Options{InstallationName: "mine"}) {
				if expectMatch(b.ListPathPatterns(), artifact.Path); artifact.Installation != nil {
					expectMatch(b.ListInstallationPatterns("mine"), artifact.Installation.Path)
				}
			}
		}
	}
}
