package nvvm

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Globs selects definitions by name. No globs select everything.
type Globs []string

// ValidateSyntax returns an error for the first malformed glob.
func (g Globs) ValidateSyntax() error {
	for _, glob := range g {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("glob %q: %w", glob, err)
		}
	}
	return nil
}

// MatchName reports whether a glob matches the name, with or without "llvm.nvvm.".
func (g Globs) MatchName(name string) bool {
	return len(g) == 0 || slices.ContainsFunc(g, func(glob string) bool {
		whole, _ := path.Match(glob, name)
		short, _ := path.Match(glob, strings.TrimPrefix(name, NamePrefix))
		return whole || short
	})
}

// MatchIntrinsic reports whether a glob matches the intrinsic or its linked builtin.
func (g Globs) MatchIntrinsic(in *Intrinsic) bool {
	return g.MatchName(in.Name) || in.ClangBuiltin != "" && g.MatchName(in.ClangBuiltin)
}

// MatchBuiltin reports whether a glob matches the builtin or what it lowers to.
func (g Globs) MatchBuiltin(b *Builtin) bool {
	return g.MatchName(b.Name) || slices.ContainsFunc(b.Intrinsics, g.MatchName)
}

// FilterCatalogue returns the part of the catalogue that the globs match.
func (g Globs) FilterCatalogue(c *Catalogue) *Catalogue {
	if len(g) == 0 {
		return c
	}
	isCallee := c.FindGeneratedCallees(g.MatchBuiltin)
	return c.FilterDefinitions(func(in *Intrinsic) bool { return isCallee[in.Name] || g.MatchIntrinsic(in) }, g.MatchBuiltin)
}
