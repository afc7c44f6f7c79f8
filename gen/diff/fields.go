package diff

import (
	"fmt"
	"reflect"
	"strings"

	"cmp"

	"nvvmgen/gen/nvvm"
)

// fieldDifference is a field of a model struct whose two values differ.
type fieldDifference struct {
	name     string
	old, new reflect.Value
}

// listDifferingFields returns every field in which two model structs differ.
func listDifferingFields[T any](before, after *T) (fields []fieldDifference) {
	for structField, oldValue := range reflect.ValueOf(before).Elem().Fields() {
		if newValue := reflect.ValueOf(after).Elem().FieldByIndex(structField.Index); !reflect.DeepEqual(oldValue.Interface(), newValue.Interface()) {
			fields = append(fields, fieldDifference{structField.Name, oldValue, newValue})
		}
	}
	return fields
}

// newUnclassifiedChange describes a field that has no classification rule. It may break anything, so it has the
// most severe class.
func (f fieldDifference) newUnclassifiedChange() Change {
	formatValue := func(v reflect.Value) string {
		if v = reflect.Indirect(v); !v.IsValid() {
			return none
		}
		return fmt.Sprint(v)
	}
	return Change{Class: IR, Field: strings.ToLower(f.name), Old: formatValue(f.old), New: formatValue(f.new)}
}

const none = "none"

// formatList formats items as a change's old or new value.
func formatList(items []string) string { return cmp.Or(strings.Join(items, " "), none) }

// describeOptimizerEffect says whether a change allows more optimizations, fewer, or both.
func describeOptimizerEffect(allowsMore, allowsFewer bool) string {
	switch {
	case allowsMore && allowsFewer:
		return "allows some optimizations and prevents others; this miscompiles code unless the new properties hold for the instruction"
	case allowsMore:
		return "allows more optimizations; this miscompiles code unless the new properties hold for the instruction"
	}
	return "allows fewer optimizations"
}

// newAttributeChange describes a change of attributes. restrictive is the set of those that prevent
// optimizations.
func newAttributeChange[S ~uint16](name string, keywords nvvm.AttributeTable[S], before, after, restrictive S) Change {
	gained, lost := after&^before, before&^after
	var parts []string
	if gained != 0 {
		parts = append(parts, "gains "+formatList(keywords.ListKeywords(gained)))
	}
	if lost != 0 {
		parts = append(parts, "loses "+formatList(keywords.ListKeywords(lost)))
	}
	return Change{
		Class: Optimizer, Field: name, Aspect: nvvm.PropertiesAspect, Old: formatList(keywords.ListKeywords(before)), New: formatList(keywords.ListKeywords(after)),
		summary: strings.Join(parts, ", "), Note: describeOptimizerEffect(gained&^restrictive|lost&restrictive != 0, gained&restrictive|lost&^restrictive != 0),
	}
}
