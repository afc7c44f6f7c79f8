package checkout

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nvvmgen/gen/backend"
	"nvvmgen/gen/collections"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/output"
	"nvvmgen/gen/source"
)

// installationPrefix starts the paths of an installation's manifest and instructions.
const installationPrefix = backendDirectory + "NVPTXIntrinsicsGen_"

// manifest records the source of an installation, and the names that it declares.
type manifest struct {
	Name            string `json:"name"`
	HasExplicitName bool   `json:"explicit_name,omitzero"`
	// Locations are relative to the checkout, so a spec within it can move with it.
	// They are nil for an installation that has no manifest file.
	Locations []string              `json:"locations"`
	Digest    string                `json:"digest"`
	Families  []string              `json:"families"`
	Files     map[string]fileRecord `json:"files"`

	// firstPath is a generated file of the installation, for error messages.
	firstPath string
	// symbolsErr is set if a file may declare a name that Files lacks.
	symbolsErr error
}

// fileRecord has the intrinsic and builtin symbols of the file with that checksum.
type fileRecord struct {
	Checksum    uint32         `json:"checksum"`
	SymbolLines map[string]int `json:"symbols"`
}

func (t *Tree) newManifest(c *nvvm.Catalogue, artifacts []backend.Artifact) *manifest {
	m := &manifest{
		Name: t.source.Name, HasExplicitName: t.source.HasExplicitName, Digest: t.source.Digest, Files: map[string]fileRecord{},
		Locations: source.MakeLocationsRelative(t.Dir, t.source.Locations),
		Families:  collections.MapSlice(c.Families, func(f *nvvm.Family) string { return f.Name }),
	}
	for _, artifact := range artifacts {
		symbolLines := map[string]int{}
		for _, symbol := range artifact.Symbols {
			if symbol.Kind == backend.IntrinsicSymbol || symbol.Kind == backend.BuiltinSymbol {
				symbolLines[symbol.Name] = symbol.FirstLine
			}
		}
		if len(symbolLines) > 0 {
			m.Files[artifact.Installation.Path] = fileRecord{output.ComputeChecksum(artifact.Content), symbolLines}
		}
	}
	return m
}

// listSymbols returns the sorted names of the installed intrinsics and builtins.
func (m *manifest) listSymbols() (names []string) {
	for _, record := range m.Files {
		names = slices.AppendSeq(names, maps.Keys(record.SymbolLines))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (t *Tree) listInstallationNames() []string {
	return slices.Compact(collections.MapSlice(t.findFiles(installationPrefix+"*"), func(name string) string {
		return strings.TrimSuffix(strings.TrimPrefix(name, installationPrefix), path.Ext(name))
	}))
}

// readManifest returns nil if no included file of the installation exists. It
// scans each file that the manifest file does not describe.
func (t *Tree) readManifest(installationName string) (*manifest, error) {
	m, texts := &manifest{}, map[string]string{}
	for _, name := range t.listInstallationPatterns(installationName) {
		if strings.Contains(name, "*") {
			continue
		}
		text, err := t.readOptionalFile(name)
		if err != nil {
			return nil, err
		}
		if sourceName, isGenerated := output.ParseHeader([]byte(text)); isGenerated {
			if texts[name] = text; m.firstPath == "" {
				m.Name, m.firstPath = sourceName, filepath.Join(t.Dir, name)
			}
		}
	}
	manifestPath := installationPrefix + installationName + ".json"
	manifestText, err := t.readOptionalFile(manifestPath)
	if len(texts) == 0 || err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(manifestText), m); err != nil && manifestText != "" {
		return nil, fmt.Errorf("cannot parse %s: %w; restore or delete it", filepath.Join(t.Dir, manifestPath), err)
	}
	if m.Files == nil {
		m.Files = map[string]fileRecord{}
	}
	for name, text := range texts {
		if !IsDeclarationFile(name) || m.Files[name].Checksum == output.ComputeChecksum([]byte(text)) {
			continue
		}
		if symbolLines, isFlat := ScanFlatDeclarations(text); isFlat {
			m.Files[name] = fileRecord{SymbolLines: symbolLines}
		} else {
			m.symbolsErr = fmt.Errorf("%s does not match its manifest, so the installed definitions are unknown; first run apply --remove --name %q without a source",
				filepath.Join(t.Dir, name), m.Name)
		}
	}
	return m, nil
}

// planManifest returns the change, if any, that writes m, or deletes the manifest if m is nil.
func (t *Tree) planManifest(m *manifest) (_ []output.Change, err error) {
	var text []byte
	if m != nil {
		if text, err = json.MarshalIndent(m, "", "  "); err != nil {
			return nil, err
		}
		text = append(text, '\n')
	}
	changes, err := output.PlanFile(filepath.Join(t.Dir, installationPrefix+t.installationName+".json"), text)
	return preserveLineEndings(changes), err
}
