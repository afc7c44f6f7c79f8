package templates

import (
	"bytes"
	"reflect"
	"strings"
	"sync"
)

// FlatTemplate is a fast Template for a struct of strings and booleans. The template
// may only print fields and test them for emptiness. It is executed once for each set
// of non-empty fields, with placeholders, and WriteText substitutes the values.
type FlatTemplate[T any] struct {
	template Template[*T]
	// segments has the output, split at placeholders, by bit set of non-empty fields.
	segments sync.Map
}

// placeholderPrefix is followed by one byte, the index of a field. No index is 0xFF.
const placeholderPrefix = "\xff"

// NewFlatBlock returns the template that file defines with name.
func NewFlatBlock[T any](file, name string) *FlatTemplate[T] {
	return &FlatTemplate[T]{template: NewBlock[*T](file, name)}
}

// WriteText writes the same text as Template.WriteText.
func (t *FlatTemplate[T]) WriteText(buffer *bytes.Buffer, data *T) {
	fields, nonEmpty := reflect.ValueOf(data).Elem(), uint64(0)
	for index := range fields.NumField() {
		if !fields.Field(index).IsZero() {
			nonEmpty |= 1 << index
		}
	}
	cached, isCached := t.segments.Load(nonEmpty)
	if !isCached {
		cached, _ = t.segments.LoadOrStore(nonEmpty, t.splitOutput(*data))
	}
	for index, segment := range cached.([]string) {
		if index > 0 {
			buffer.WriteString(fields.Field(int(segment[0])).String())
			segment = segment[1:]
		}
		buffer.WriteString(segment)
	}
}

func (t *FlatTemplate[T]) splitOutput(data T) []string {
	fields := reflect.ValueOf(&data).Elem()
	for index := range fields.NumField() {
		if field := fields.Field(index); field.Kind() != reflect.Bool && field.Len() > 0 {
			field.SetString(placeholderPrefix + string(rune(index)))
		}
	}
	return strings.Split(string(t.template.RenderText(&data)), placeholderPrefix)
}
