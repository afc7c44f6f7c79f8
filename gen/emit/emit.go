// Package emit has a byte buffer for generating text from many short strings.
package emit

import "slices"

// Buffer accumulates pending text until TakeString or TakeBytes returns it.
type Buffer struct {
	data []byte
	// start is the offset of the pending text.
	start int
}

// WriteStrings appends texts.
func (b *Buffer) WriteStrings(texts ...string) {
	for _, text := range texts {
		if len(text) > cap(b.data)-len(b.data) {
			// append alone would grow a large buffer by only a quarter.
			b.data = slices.Grow(b.data, len(b.data)+len(text)+256)
		}
		b.data = append(b.data, text...)
	}
}

// WriteList calls writeItem for each index in [start, end), with commas between the items.
func (b *Buffer) WriteList(start, end int, writeItem func(index int)) {
	for index := start; index < end; index++ {
		if index > start {
			b.WriteStrings(", ")
		}
		writeItem(index)
	}
}

// TakeString appends texts, and returns a copy of the pending text.
func (b *Buffer) TakeString(texts ...string) string {
	b.WriteStrings(texts...)
	text := string(b.data[b.start:])
	b.data = b.data[:b.start]
	return text
}

// TakeBytes appends texts, and returns the pending text. It is valid until ClearText.
func (b *Buffer) TakeBytes(texts ...string) []byte {
	b.WriteStrings(texts...)
	text := slices.Clip(b.data[b.start:])
	b.start = len(b.data)
	return text
}

// ClearText empties the buffer and keeps its capacity.
func (b *Buffer) ClearText() { b.data, b.start = b.data[:0], 0 }
