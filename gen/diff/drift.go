package diff

import (
	"cmp"
	"slices"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/nvvm"
)

// getLLVMAndSpec returns LLVM's catalogue, and the spec's with its index.
func (v *matchedPair) getLLVMAndSpec() (llvm, spec *nvvm.Catalogue, index nvvm.Index) {
	if v.Old.FromLLVM {
		return v.Old, v.New, v.new
	}
	return v.New, v.Old, v.old
}

// findSpecOrigin returns the origin that can declare the match's differences from LLVM.
func (m *match) findSpecOrigin() *nvvm.Origin {
	if !m.comparesSpecWithLLVM() {
		return nil
	}
	in, b := m.newIntrinsic, m.newBuiltin
	if m.New.FromLLVM {
		in, b = m.oldIntrinsic, m.oldBuiltin
	}
	if llvmBuiltin := cmp.Or(m.oldBuiltin, m.newBuiltin); b == nil && llvmBuiltin != nil {
		// A builtin that the spec lacks is declared with its intrinsic.
		_, _, index := m.getLLVMAndSpec()
		in = index.Intrinsics[llvmBuiltin.GetSubjectName()]
	}
	if b != nil {
		return b.Origin
	} else if in != nil {
		return in.Origin
	}
	return nil
}

func (h *history) attachDeclaration(c *Change, origin *nvvm.Origin, m *match) {
	if origin == nil {
		c.Aspect = ""
		return
	}
	if onlyInSpec := c.getKind() == Added && m.Old.FromLLVM || c.getKind() == Removed && m.New.FromLLVM; onlyInSpec {
		c.Aspect = nvvm.AddedAspect
	}
	// A builtin that only one side has, for an intrinsic that both have, is a difference in the builtin.
	if c.builtin != "" && (c.getKind() == Added || c.getKind() == Removed) && origin.DeclaresDifference(nvvm.BuiltinAspect) && !origin.DeclaresDifference(nvvm.AddedAspect) {
		c.Aspect = nvvm.BuiltinAspect
	}
	c.Declared = origin.Differs[c.Aspect].Reason
	h.markDeclarationUsed(origin, c.Aspect)
}

func (h *history) markDeclarationUsed(origin *nvvm.Origin, aspect nvvm.Aspect) {
	if origin != nil && origin.DeclaresDifference(aspect) {
		h.usedDeclarations = append(h.usedDeclarations, Declaration{origin.Family, aspect, origin.Differs[aspect]})
	}
}

// findStaleDeclarations returns the declared differences that no comparison used.
func findStaleDeclarations(views []*matchedPair, histories []*history) []Declaration {
	seen := map[Declaration]bool{}
	for _, h := range histories {
		for _, d := range h.usedDeclarations {
			seen[d] = true
		}
	}
	var found []Declaration
	checkOrigin := func(origin *nvvm.Origin) {
		for _, aspect := range nvvm.Aspects {
			// LLVM's definitions do not record support for short pointers.
			if d := (Declaration{origin.Family, aspect, origin.Differs[aspect]}); d.Reason != "" && aspect != nvvm.ShortPointerAspect && !seen[d] {
				seen[d], found = true, append(found, d)
			}
		}
	}
	for _, v := range collections.FilterSlice(views, (*matchedPair).comparesSpecWithLLVM) {
		_, spec, _ := v.getLLVMAndSpec()
		spec = spec.LegalizeForRelease()
		for _, in := range spec.ListIntrinsics() {
			checkOrigin(in.Origin)
		}
		for _, b := range spec.ListBuiltins() {
			checkOrigin(b.Origin)
		}
	}
	slices.SortStableFunc(found, func(a, b Declaration) int { return cmp.Compare(a.Family, b.Family) })
	return found
}

func (v *matchedPair) computeCoverage(only nvvm.Globs) []Coverage {
	if !v.comparesSpecWithLLVM() {
		return nil
	}
	llvm, spec, _ := v.getLLVMAndSpec()
	index := spec.LegalizeForRelease().BuildIndex()
	var coverage []Coverage
	for _, f := range only.FilterCatalogue(llvm).Families {
		coverage = append(coverage, Coverage{
			Release: llvm.Release.Number, Family: f.Name,
			Intrinsics: countCovered(f.Intrinsics, func(in *nvvm.Intrinsic) bool { return index.Intrinsics[in.Name] != nil }),
			Builtins:   countCovered(f.Builtins, func(b *nvvm.Builtin) bool { return index.Builtins[b.Name] != nil }),
		})
	}
	return coverage
}

func countCovered[T any](items []T, isCovered func(T) bool) CoverageCount {
	return CoverageCount{len(collections.FilterSlice(items, isCovered)), len(items)}
}
