package importer

import (
	"cmp"
	"slices"
	"strings"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/nvvm"
)

// maxFamilySize is the size above which a family is split, if its names allow.
const maxFamilySize = 64

// member is an intrinsic with its linked builtin, or either alone.
type member struct {
	nameParts []string
	intrinsic *nvvm.Intrinsic
	builtin   *nvvm.Builtin
}

// buildCatalogue links the builtins to their intrinsics, and groups both by the leading
// parts of their names, since LLVM's records have no families.
func buildCatalogue(r *nvvm.Release, intrinsics []*nvvm.Intrinsic, builtins []*nvvm.Builtin) *nvvm.Catalogue {
	byName := make(map[string]*nvvm.Builtin, len(builtins))
	for _, b := range builtins {
		byName[b.Name] = b
	}
	var members []member
	for _, in := range intrinsics {
		b := byName[in.ClangBuiltin]
		if b != nil && b.Lowering == nvvm.LinkedLowering {
			b = nil
		} else if b != nil {
			b.Lowering, b.Intrinsics, b.Callee = nvvm.LinkedLowering, []string{in.Name}, in
		}
		members = append(members, member{nvvm.SplitName(in.GetShortName()), in, b})
	}
	for _, b := range builtins {
		if b.Lowering != nvvm.LinkedLowering {
			members = append(members, member{nvvm.SplitName(strings.TrimPrefix(b.Name, nvvm.BuiltinPrefix)), nil, b})
		}
	}
	c := &nvvm.Catalogue{Release: r, FromLLVM: true, Families: groupFamilies(members, 0)}
	slices.SortFunc(c.Families, func(a, b *nvvm.Family) int { return cmp.Compare(a.Name, b.Name) })
	return c
}

func (m member) getNamePart(i int) string {
	if i < len(m.nameParts) {
		return m.nameParts[i]
	}
	return ""
}

// groupFamilies groups members that share their first depth name parts by the next one.
// A part with a digit is a shape or a type, which distinguishes variants and not families.
func groupFamilies(members []member, depth int) []*nvvm.Family {
	var families []*nvvm.Family
	for _, group := range collections.GroupByKey(members, func(m member) string { return m.getNamePart(depth) }) {
		hasVariants := slices.ContainsFunc(group, func(m member) bool { return strings.ContainsAny(m.getNamePart(depth+1), "0123456789") })
		if group[0].getNamePart(depth) != "" && len(group) > maxFamilySize && !hasVariants {
			families = append(families, groupFamilies(group, depth+1)...)
		} else {
			parts := group[0].nameParts
			families = append(families, buildFamily(strings.Join(parts[:min(depth+1, len(parts))], "_"), group))
		}
	}
	return families
}

func buildFamily(name string, members []member) *nvvm.Family {
	f := &nvvm.Family{Name: name}
	for _, m := range members {
		if m.intrinsic != nil {
			m.intrinsic.Origin.Family = name
			f.Intrinsics = append(f.Intrinsics, m.intrinsic)
		}
		if m.builtin != nil {
			m.builtin.Origin.Family = name
			f.Builtins = append(f.Builtins, m.builtin)
		}
	}
	f.SortMembers()
	return f
}
