// Package factor factors a list of variants into Cartesian products of axes.
package factor

import (
	"slices"
	"strings"

	"nvvmgen/gen/collections"
)

// Column holds one token for each variant, or "" where a variant has none.
type Column []string

// ListDistinctValues returns the tokens in order of first appearance.
func (c Column) ListDistinctValues() (values []string) {
	for _, value := range c {
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// Axis is a named Column.
type Axis struct {
	Name string
	Column
}

// Product is the Cartesian product of its lists.
type Product [][]string

// Factoring describes variants as the product of the Independent axes and the union of the Cases.
type Factoring struct {
	Independent, Dependent []Axis
	// Cases have a list of values for each Dependent axis.
	Cases []Product
}

// BuildFactoring separates the axes that combine with all others, and merges the rest into cases.
func BuildFactoring(axes []Axis) Factoring {
	f := Factoring{Dependent: axes}
	for _, axis := range axes {
		others := collections.FilterSlice(f.Dependent, func(other Axis) bool { return other.Name != axis.Name })
		if len(listCombinations(others))*len(axis.ListDistinctValues()) == len(listCombinations(f.Dependent)) {
			f.Independent, f.Dependent = append(f.Independent, axis), others
		}
	}
	if len(f.Dependent) > 0 {
		f.Cases = MergeProducts(listCombinations(f.Dependent))
	}
	return f
}

// listCombinations returns the distinct combinations of values that the variants have on axes.
func listCombinations(axes []Axis) []Product {
	if len(axes) == 0 {
		return []Product{nil}
	}
	variants := make([]Product, len(axes[0].Column))
	for i := range variants {
		variants[i] = collections.MapSlice(axes, func(axis Axis) []string { return axis.Column[i : i+1 : i+1] })
	}
	return collections.MapSlice(groupIgnoringList(variants, -1), func(equal []Product) Product { return equal[0] })
}

// groupIgnoringList groups the products that are equal in every list but the one at ignoredIndex.
func groupIgnoringList(products []Product, ignoredIndex int) [][]Product {
	return collections.GroupByKey(products, func(p Product) string {
		var key strings.Builder
		for i, values := range p {
			if i != ignoredIndex {
				key.WriteString(strings.Join(values, "\x00") + "\n")
			}
		}
		return key.String()
	})
}

// MergeProducts repeatedly merges products that differ in one list, choosing the list that leaves
// the fewest. products must be disjoint and not empty.
func MergeProducts(products []Product) []Product {
	for {
		var best [][]Product
		listIndex := -1
		for i := range products[0] {
			if groups := groupIgnoringList(products, i); len(groups) < len(products) && (best == nil || len(groups) <= len(best)) {
				best, listIndex = groups, i
			}
		}
		if best == nil {
			return products
		}
		products = collections.MapSlice(best, func(group []Product) Product {
			merged := slices.Clone(group[0])
			merged[listIndex] = slices.Concat(collections.MapSlice(group, func(p Product) []string { return p[listIndex] })...)
			return merged
		})
	}
}

// ExpandProduct returns every combination of one item from each list. The last list varies fastest.
func ExpandProduct[T any](lists [][]T) [][]T {
	combinations := [][]T{nil}
	for _, items := range lists {
		var extended [][]T
		for _, combination := range combinations {
			for _, item := range items {
				extended = append(extended, append(slices.Clip(combination), item))
			}
		}
		combinations = extended
	}
	return combinations
}
