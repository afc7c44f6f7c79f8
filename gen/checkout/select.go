package checkout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/importer"
	"nvvmgen/gen/nvvm"
)

// GetSourceCatalogue returns the source's unlegalized catalogue for the checkout's
// release, in its dialect. Another LLVM's definitions are then legalized as a spec's are.
func (t *Tree) GetSourceCatalogue() *nvvm.Catalogue {
	return &nvvm.Catalogue{Release: t.Dialect, Families: t.source.GetCatalogue(t.Release).Families}
}

// getInstalledNames returns the set of intrinsics and builtins that the installation declares.
func (t *Tree) getInstalledNames() (map[string]bool, error) {
	names, installed := map[string]bool{}, cmp.Or(t.installed, &manifest{})
	for _, name := range installed.listSymbols() {
		names[name] = true
	}
	return names, installed.symbolsErr
}

// SelectDefinitions returns the definitions of c that only selects or that are
// already installed. It is an error if c lacks an installed, unselected definition.
func (t *Tree) SelectDefinitions(c *nvvm.Catalogue, only nvvm.Globs) (*nvvm.Catalogue, error) {
	if len(only) == 0 {
		return c, nil
	}
	isInstalled, err := t.getInstalledNames()
	if err != nil {
		return nil, err
	}
	var sourceNames []string
	isSelected := c.FindGeneratedCallees(func(b *nvvm.Builtin) bool { return isInstalled[b.Name] || only.MatchBuiltin(b) })
	selected := c.FilterDefinitions(func(in *nvvm.Intrinsic) bool {
		sourceNames = append(sourceNames, in.Name)
		isSelected[in.Name] = isSelected[in.Name] || isInstalled[in.Name] || isInstalled[in.ClangBuiltin] || only.MatchIntrinsic(in)
		return isSelected[in.Name]
	}, func(b *nvvm.Builtin) bool {
		sourceNames = append(sourceNames, b.Name)
		return isInstalled[b.Name] || isSelected[b.GetSubjectName()] || only.MatchBuiltin(b)
	})
	if removed := FindUnselectedRemovals(slices.Collect(maps.Keys(isInstalled)), sourceNames, only); len(removed) > 0 {
		return nil, fmt.Errorf("the tree has %s from an earlier run, and the source no longer does; --only does not select it, "+
			"so run without --only, or with --remove first", diag.FormatTruncatedList(removed))
	}
	return selected, nil
}

// FindUnselectedRemovals returns the sorted oldNames that are not among newNames and
// that only does not select. Selecting an intrinsic also selects its default builtin.
func FindUnselectedRemovals(oldNames, newNames []string, only nvvm.Globs) []string {
	removed := map[string]bool{}
	for _, name := range oldNames {
		removed[name] = true
	}
	for _, name := range newNames {
		delete(removed, name)
	}
	for name := range removed {
		if only.MatchName(name) {
			delete(removed, nvvm.DeriveBuiltinName(name))
			delete(removed, name)
		}
	}
	return slices.Sorted(maps.Keys(removed))
}

// BackportDefinitions returns GetSourceCatalogue, together with each definition of a
// later release that only selects or that is already installed. Such a definition
// comes from the first release that has it.
func (t *Tree) BackportDefinitions(only nvvm.Globs) (*nvvm.Catalogue, error) {
	isInstalled, err := t.getInstalledNames()
	if err != nil {
		return nil, err
	}
	c := t.GetSourceCatalogue()
	for _, later := range nvvm.Releases {
		if later.Number <= t.Release.Number || len(only)+len(isInstalled) == 0 {
			continue
		}
		isRequested := func(b *nvvm.Builtin) bool { return isInstalled[b.Name] || len(only) > 0 && only.MatchBuiltin(b) }
		isCallee := t.source.GetCatalogue(later).FindGeneratedCallees(isRequested)
		requested := t.source.GetCatalogue(later).FilterDefinitions(
			func(in *nvvm.Intrinsic) bool {
				return isCallee[in.Name] || isInstalled[in.Name] || isInstalled[in.ClangBuiltin] || len(only) > 0 && only.MatchIntrinsic(in)
			}, isRequested)
		newer, _ := FindMissingDefinitions(requested, c)
		c = mergeCatalogues(c, newer)
	}
	return c, nil
}

// mergeCatalogues returns the definitions of both catalogues. It also links each
// intrinsic to its builtin in newer, which can be of a later release than the intrinsic.
func mergeCatalogues(c, newer *nvvm.Catalogue) *nvvm.Catalogue {
	links := map[string]string{}
	for _, b := range newer.ListBuiltins() {
		if b.Lowering == nvvm.LinkedLowering {
			links[b.GetSubjectName()] = b.Name
		}
	}
	// Releases share their families and intrinsics, so both are copied.
	families := map[string]*nvvm.Family{}
	for _, f := range slices.Concat(c.Families, newer.Families) {
		merged := cmp.Or(families[f.Name], &nvvm.Family{Name: f.Name})
		for _, in := range f.Intrinsics {
			if name := links[in.Name]; name != "" && in.ClangBuiltin == "" {
				in = new(*in)
				in.ClangBuiltin = name
			}
			merged.Intrinsics = append(merged.Intrinsics, in)
		}
		families[f.Name], merged.Builtins = merged, append(merged.Builtins, f.Builtins...)
		merged.SortMembers()
	}
	return &nvvm.Catalogue{Release: c.Release, Families: slices.SortedFunc(maps.Values(families), func(a, b *nvvm.Family) int { return cmp.Compare(a.Name, b.Name) })}
}

// SelectBuiltDefinitions returns the definitions of the legalized catalogue c that a
// build of the checkout must support: the installed ones, or all if the source has
// no installation, as after a patch. It omits those that still need hand-written C++.
func (t *Tree) SelectBuiltDefinitions(ctx context.Context, c *nvvm.Catalogue, options importer.Options) (*nvvm.Catalogue, error) {
	isInstalled, err := t.getInstalledNames()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.ListIntrinsics(), func(in *nvvm.Intrinsic) bool { return len(in.Replaces) > 0 }) {
		treeDefinitions, err := t.LoadDefinitions(ctx, options)
		if err != nil {
			return nil, err
		}
		c = c.OmitDefinedPredecessors(treeDefinitions.BuildIndex())
	}
	steps, err := t.ListManualSteps(c)
	isIncomplete := map[string]bool{}
	for _, step := range steps {
		for _, name := range step.Names {
			isIncomplete[name] = true
		}
	}
	isBuilt := func(name string) bool { return (len(isInstalled) == 0 || isInstalled[name]) && !isIncomplete[name] }
	return c.FilterDefinitions(func(in *nvvm.Intrinsic) bool { return isBuilt(in.Name) }, func(b *nvvm.Builtin) bool { return isBuilt(b.Name) }), err
}
