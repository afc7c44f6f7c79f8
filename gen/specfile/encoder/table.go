package encoder

import (
	"slices"
	"strconv"
	"strings"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/factor"
)

// familyTable is one [intrinsic.NAME] or [builtin.NAME] table of the spec.
type familyTable struct {
	rows []*row
	// templates holds the items of each setting, with a placeholder for each axis.
	templates [][]string
	factor.Factoring
}

func newTable(rows []*row) *familyTable {
	t := &familyTable{rows: rows}
	names := slices.Clone(rows[0].usedNames)
	var axes []factor.Axis
	getAxisName := func(c factor.Column, role string) string {
		i := slices.IndexFunc(axes, func(axis factor.Axis) bool { return slices.Equal(axis.Column, c) })
		if i < 0 {
			i, axes = len(axes), append(axes, factor.Axis{Name: names.allocateName(factor.SuggestAxisName(c, role)), Column: c})
		}
		return axes[i].Name
	}
	for k, s := range rows[0].settings {
		items := make([]string, len(s.items))
		for i := range items {
			items[i] = buildTemplate(collections.MapSlice(rows, func(r *row) segmentedString { return r.settings[k].items[i] }), getAxisName)
		}
		t.templates = append(t.templates, items)
	}
	t.Factoring = factor.BuildFactoring(axes)
	return t
}

// nameSet holds the names that a new axis or placeholder cannot have.
type nameSet []string

// allocateName adds stem to the set, with a numeric suffix if necessary, and returns the result.
func (names *nameSet) allocateName(stem string) string {
	reserved := []string{"llvm", "ptx", "sm", "ptrbits", "asm", "requires", "all"}
	name := stem
	for n := 2; slices.Contains(*names, name) || slices.Contains(reserved, name); n++ {
		name = stem + strconv.Itoa(n)
	}
	*names = append(*names, name)
	return name
}

// chooseFactoring returns rows as one table or, if that has a higher cost, as several tables split at the first
// name segment that differs.
func chooseFactoring(rows []*row) []*familyTable {
	single := newTable(rows)
	if len(single.Cases) == 0 {
		return []*familyTable{single}
	}
	var parts []*familyTable
	for depth := 0; len(parts) == 0; depth++ {
		groups := collections.GroupByKey(rows, func(r *row) string {
			name := r.settings[0].items[0][0]
			return name.literal + strings.Join(name.tokens[:min(depth, len(name.tokens))], ".")
		})
		for i := 0; i < len(groups) && len(groups) > 1; i++ {
			parts = append(parts, chooseFactoring(groups[i])...)
		}
	}
	splitCost := 0
	for _, t := range parts {
		splitCost += t.computeCost()
	}
	if splitCost < single.computeCost() {
		return parts
	}
	return []*familyTable{single}
}

// computeCost estimates how hard the table is to read. Dependent axes weigh most, since they must be read
// together.
func (t *familyTable) computeCost() int {
	return 3 + len(t.templates) + len(t.Independent) + len(t.Dependent)*len(t.Dependent)/2 + len(t.Cases)*(2+len(t.Dependent))/4
}
