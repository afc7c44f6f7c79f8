package specfile

import (
	"reflect"
	"slices"

	"nvvmgen/gen/diag"
)

// layer is a table of keys that applies under a condition.
type layer struct {
	condition condition
	value     reflect.Value
	// key is the TOML key of a "forms" entry.
	key string
}

// mergeLayers merges the layers whose byte in matched is set into target, and counts the steps: a merge compares
// every term with every other.
func (f *family) mergeLayers(target any, layers []layer, matched []byte, report func(key string, err error)) {
	var selected []layer
	termCount := 0
	for i, l := range layers {
		if matched[i] != 0 {
			selected, termCount = append(selected, l), termCount+len(l.condition)
		}
	}
	f.addSteps(termCount*termCount + 256*len(selected))
	mergeSettings(reflect.ValueOf(target).Elem(), selected, func(a, b setting) {
		report(b.getKey(), diag.NewSpecError("", "%s sets %s to a different value for the same variant; add a condition that has the terms of both, or make them disjoint",
			f.locateKey(a.getKey()), getLastKeyPart(a.getKey())).WithRule(ruleConflict))
	})
}

// mergeSettings sets each key of target that a layer sets. A layer takes precedence over those whose terms it
// includes; any other two with different values are passed to onConflict.
func mergeSettings(target reflect.Value, layers []layer, onConflict func(a, b setting)) {
	switch {
	case len(layers) == 0:
	case target.Type().Implements(reflect.TypeFor[setting]()):
		target.Set(findMostSpecificLayer(layers, onConflict).value)
	case target.Kind() == reflect.Struct:
		for _, index := range getFieldIndexes(target.Type()) {
			mergeSettings(target.FieldByIndex(index), selectChildLayers(layers, func(v reflect.Value) reflect.Value { return v.FieldByIndex(index) }), onConflict)
		}
	default:
		// The map is shared with the variants that the layers do not match.
		merged := reflect.MakeMap(target.Type())
		for key, value := range target.Seq2() {
			merged.SetMapIndex(key, value)
		}
		isMerged := map[string]bool{}
		for _, l := range layers {
			for key := range l.value.Seq2() {
				if isMerged[key.String()] {
					continue
				}
				isMerged[key.String()] = true
				entry := reflect.New(target.Type().Elem()).Elem()
				if old := target.MapIndex(key); old.IsValid() {
					entry.Set(old)
				}
				mergeSettings(entry, selectChildLayers(layers, func(v reflect.Value) reflect.Value { return v.MapIndex(key) }), onConflict)
				merged.SetMapIndex(key, entry)
			}
		}
		target.Set(merged)
	}
}

func selectChildLayers(layers []layer, getChild func(reflect.Value) reflect.Value) []layer {
	var children []layer
	for _, l := range layers {
		if v := getChild(l.value); v.IsValid() && !v.IsZero() {
			children = append(children, layer{condition: l.condition, value: v})
		}
	}
	return children
}

func findMostSpecificLayer(layers []layer, onConflict func(a, b setting)) layer {
	var best layer
	for _, l := range layers {
		isOverridden := slices.ContainsFunc(layers, func(other layer) bool {
			return other.condition.includesTerms(l.condition) && !l.condition.includesTerms(other.condition)
		})
		switch {
		case isOverridden:
		case !best.value.IsValid():
			best = l
		default:
			if a, b := best.value.Interface().(setting), l.value.Interface().(setting); !slices.Equal(a.getValues(), b.getValues()) {
				onConflict(a, b)
			}
		}
	}
	return best
}

// findSettingKey returns the TOML key of the setting at the path names, such as ["builtin", "name"]. For
// a table, or a name that a map lacks, it returns the smallest key inside. It returns "" if none is set.
func findSettingKey(v reflect.Value, names []string) (smallest string) {
	if s, ok := v.Interface().(setting); ok {
		return s.getKey()
	}
	visitChild := func(child reflect.Value) {
		if key := findSettingKey(child, nil); key != "" && (smallest == "" || key < smallest) {
			smallest = key
		}
	}
	if v.Kind() == reflect.Map {
		for name, child := range v.Seq2() {
			if len(names) > 0 && name.String() == names[0] {
				return findSettingKey(child, nil)
			}
			visitChild(child)
		}
		return smallest
	}
	for name, index := range getFieldIndexes(v.Type()) {
		if len(names) == 0 {
			visitChild(v.FieldByIndex(index))
		} else if name == names[0] {
			return findSettingKey(v.FieldByIndex(index), names[1:])
		}
	}
	return smallest
}
