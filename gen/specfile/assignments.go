package specfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/nvvm"
)

// formatAssignments implements nvvm.Origin.FormatAssignments.
func (f *family) formatAssignments(intrinsics []*nvvm.Intrinsic, assignments []string) (lines []string) {
	// layerSets has, for each origin, a byte for each matching "when" that sets an assigned key.
	layerSets := map[*nvvm.Origin]string{}
	for matched, e := range f.mergedKeysCache {
		set := []byte(matched)
		for i, l := range f.overrides {
			if !slices.ContainsFunc(assignments, func(a string) bool { return findSettingKey(l.value, strings.Fields(a)[:1]) != "" }) {
				set[i] = 0
			}
		}
		layerSets[e.origin] = string(set)
	}
	for _, group := range collections.GroupByKey(intrinsics, func(in *nvvm.Intrinsic) string { return layerSets[in.Origin] }) {
		layerSet, isSelected := layerSets[group[0].Origin], map[string]bool{}
		for _, in := range group {
			isSelected[in.Name] = true
		}
		baseText, baseTerms := f.joinConditions(layerSet)
		var selected, excluded [][]string
		needsTerms := false
		for _, v := range f.variants {
			hasIntrinsic := func(predicate func(*nvvm.Intrinsic) bool) bool {
				return slices.ContainsFunc(v.cache, func(e releaseCacheEntry[definitions]) bool {
					return e.value.intrinsic != nil && predicate(e.value.intrinsic)
				})
			}
			if hasIntrinsic(func(in *nvvm.Intrinsic) bool { return isSelected[in.Name] }) {
				selected = append(selected, v.values)
			} else if (&scope{family: f, values: v.values}).evaluateCondition(f.key, baseTerms) {
				excluded = append(excluded, v.values)
				needsTerms = needsTerms || hasIntrinsic(func(in *nvvm.Intrinsic) bool { return layerSets[in.Origin] == layerSet })
			}
		}
		conditions := []string{""}
		if needsTerms {
			conditions = f.coverVariants(selected, excluded)
		}
		for _, condition := range conditions {
			prefix := ""
			if condition = strings.TrimSpace(baseText + " " + condition); condition != "" {
				prefix = fmt.Sprintf("when.%q.", condition)
			}
			lines = append(lines, collections.MapSlice(assignments, func(a string) string { return prefix + a })...)
		}
	}
	return lines
}

// joinConditions returns a condition with the terms of all the overrides in
// layerSet, which therefore takes precedence over them, and its terms about axes.
func (f *family) joinConditions(layerSet string) (text string, axisTerms condition) {
	var terms condition
	for i, key := range slices.Sorted(maps.Keys(f.when)) {
		switch own := f.overrides[i].condition; {
		case layerSet[i] == 0 || terms.includesTerms(own):
		case own.includesTerms(terms):
			text, terms = key, own
		default:
			text, terms = text+" "+key, slices.Concat(terms, own)
		}
	}
	return text, collections.FilterSlice(terms, func(t term) bool { return t.name != nameLLVM })
}

// hasUnquotableValue reports whether a condition cannot name some value of the axis.
func (f *family) hasUnquotableValue(axis int) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(f.axisValues[axis])), func(value string) bool { return strings.ContainsAny(value, " \t\r\n|{\"'") })
}

// coverVariants returns conditions that together match all of selected and none of excluded.
func (f *family) coverVariants(selected, excluded [][]string) (conditions []string) {
	for len(selected) > 0 {
		// allowed holds the values of each axis that the condition matches, or nil for all.
		allowed := collections.MapSlice(selected[0], func(value string) []string { return []string{value} })
		matchesVariant := func(values []string) bool {
			for axis, value := range values {
				if allowed[axis] != nil && !slices.Contains(allowed[axis], value) {
					return false
				}
			}
			return true
		}
		tryValues := func(axis int, values []string) {
			previous := allowed[axis]
			if allowed[axis] = values; slices.ContainsFunc(excluded, matchesVariant) {
				allowed[axis] = previous
			}
		}
		// Axes with few values go first, so that a shorter condition remains.
		axes := slices.SortedFunc(maps.Values(f.axisIndex), func(a, b int) int { return cmp.Or(len(f.axisValues[a])-len(f.axisValues[b]), a-b) })
		for _, axis := range slices.Concat(collections.FilterSlice(axes, f.hasUnquotableValue), axes) {
			tryValues(axis, nil)
		}
		var terms []string
		for axis, name := range f.axisNames {
			for _, values := range selected {
				if allowed[axis] != nil && !slices.Contains(allowed[axis], values[axis]) {
					tryValues(axis, append(allowed[axis], values[axis]))
				}
			}
			if allowed[axis] != nil {
				terms = append(terms, name+"="+strings.Join(collections.MapSlice(allowed[axis], func(value string) string { return cmp.Or(value, "''") }), "|"))
			}
		}
		conditions, selected = append(conditions, strings.Join(terms, " ")), slices.DeleteFunc(selected, matchesVariant)
	}
	return conditions
}
