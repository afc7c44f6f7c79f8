package nvvm

import "slices"

// CountArguments returns the number of arguments that the predecessor of in took.
func (p Predecessor) CountArguments(in *Intrinsic) int {
	if p.Args == nil {
		return len(in.Args)
	}
	return len(p.Args)
}

// ListTrailingDefaults returns the values that an upgraded call passes for the
// last arguments: those with a default, or with only one legal value.
func (in *Intrinsic) ListTrailingDefaults() []int64 {
	var defaults []int64
	for _, o := range slices.Backward(in.Args) {
		if o.Default != nil {
			defaults = append(defaults, *o.Default)
		} else if values := o.ImmArgDomain.ListValues(1); values != nil {
			defaults = append(defaults, values[0])
		} else {
			break
		}
	}
	slices.Reverse(defaults)
	return defaults
}

// CanUpgrade reports whether generated C++ upgrades a call of the predecessor:
// its arguments differ from those of in only in address spaces and in trailing defaults.
func (r *Release) CanUpgrade(in *Intrinsic, p Predecessor) bool {
	if p.Args == nil {
		return true
	}
	if missingCount := len(in.Args) - len(p.Args); missingCount < 0 || missingCount > len(in.ListTrailingDefaults()) {
		return false
	}
	for index, old := range p.Args {
		// Legalization can turn a floating-point type into an integer.
		current, legalized := r.LegalizeType(in.Args[index].Type), r.LegalizeType(old)
		if legalized != current && legalized.GetInfo().Class != current && (!old.IsPointer() || !current.IsPointer()) {
			return false
		}
	}
	return true
}

// OmitDefinedPredecessors returns c without the predecessors that are still other
// intrinsics in defined. Calls of those are valid, so they must not be upgraded.
func (c *Catalogue) OmitDefinedPredecessors(defined Index) *Catalogue {
	// FilterDefinitions copies the families, which releases share.
	c = c.FilterDefinitions(func(*Intrinsic) bool { return true }, func(*Builtin) bool { return true })
	for _, f := range c.Families {
		for index, in := range f.Intrinsics {
			isDefined := func(p Predecessor) bool { return p.Name != in.Name && defined.Intrinsics[p.Name] != nil }
			if slices.ContainsFunc(in.Replaces, isDefined) {
				f.Intrinsics[index] = new(*in)
				f.Intrinsics[index].Replaces = slices.DeleteFunc(slices.Clone(in.Replaces), isDefined)
			}
		}
	}
	return c
}
