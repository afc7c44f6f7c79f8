// Package diag collects diagnostics, resolves their source locations and prints them.
package diag

import (
	"fmt"
	"index/suffixarray"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	runeCountInterval = 256
	// maxScannedSpanBytes is the longest span in which a word is found without an index.
	maxScannedSpanBytes = 1024
)

// File is a text that findings can point into.
type File struct {
	Name string
	Text string
	// FindKeySpan gives the bytes that a key covers. It runs only when there is a
	// diagnostic to print, so clean input never pays for positions.
	FindKeySpan func(key string) (start, end int)

	once       sync.Once
	lineStarts []int
	// runeCounts has the number of characters before each multiple of runeCountInterval.
	runeCounts []int

	// wordOffsets caches the sorted occurrences of words, which suffixes finds.
	wordMutex   sync.Mutex
	suffixes    *suffixarray.Index
	wordOffsets map[string][]int
}

// Location names a position in a file by key, by line or by offset.
type Location struct {
	File   *File
	Key    string
	Line   int
	Offset int
	// Word narrows a key's span to its first occurrence, if there is one.
	Word string
}

// WithWord returns the location narrowed to word.
func (p Location) WithWord(word string) Location {
	p.Word = word
	return p
}

// String returns "file:line".
func (p Location) String() string {
	if p.File == nil {
		return "nvvmgen"
	}
	line, _ := p.File.getLineAndColumn(p.computeOffset())
	return fmt.Sprintf("%s:%d", p.File.Name, line)
}

func (p Location) computeOffset() int {
	f := p.File
	f.once.Do(f.indexLines)
	switch {
	case p.Line > 0:
		return f.lineStarts[min(p.Line, len(f.lineStarts))-1]
	case p.Key != "":
		start, end := f.FindKeySpan(p.Key)
		return f.findWord(p.Word, start, end)
	}
	return min(p.Offset, len(f.Text))
}

// getLineAndColumn returns the position of offset. Both numbers start at 1.
func (f *File) getLineAndColumn(offset int) (line, column int) {
	line = sort.SearchInts(f.lineStarts, offset+1)
	return line, f.countRunesBefore(offset) - f.countRunesBefore(f.lineStarts[line-1]) + 1
}

func (f *File) countRunesBefore(offset int) int {
	count := f.runeCounts[offset/runeCountInterval]
	for i := offset - offset%runeCountInterval; i < offset; i++ {
		if utf8.RuneStart(f.Text[i]) {
			count++
		}
	}
	return count
}

// getExcerpt returns at most maxSourceWidth characters of the line around offset,
// whose position is column, and the index of that character in them.
func (f *File) getExcerpt(offset, column int) (excerpt string, caretIndex int) {
	if caretIndex = column - 1; column > maxSourceWidth {
		caretIndex = maxSourceWidth/2 - 1
	}
	start := offset
	for range caretIndex {
		_, size := utf8.DecodeLastRuneInString(f.Text[:start])
		start -= size
	}
	excerpt = f.Text[start:]
	excerpt, _, _ = strings.Cut(excerpt[:findRuneOffset(excerpt, maxSourceWidth)], "\n")
	return strings.TrimSuffix(excerpt, "\r"), caretIndex
}

func (f *File) indexLines() {
	f.lineStarts, f.runeCounts = []int{0}, []int{0}
	runeCount := 0
	for i := range len(f.Text) {
		if f.Text[i] == '\n' {
			f.lineStarts = append(f.lineStarts, i+1)
		}
		if utf8.RuneStart(f.Text[i]) {
			runeCount++
		}
		if (i+1)%runeCountInterval == 0 {
			f.runeCounts = append(f.runeCounts, runeCount)
		}
	}
}

// findWord returns the offset of the first whole word in Text[start:end], or start.
func (f *File) findWord(word string, start, end int) int {
	if word == "" {
		return start
	}
	if end-start > maxScannedSpanBytes {
		offsets := f.listWordOffsets(word)
		if i := sort.SearchInts(offsets, start); i < len(offsets) && offsets[i]+len(word) <= end {
			return offsets[i]
		}
		return start
	}
	for offset := start; offset+len(word) <= end; offset++ {
		if strings.HasPrefix(f.Text[offset:], word) && f.isWholeWord(offset, offset+len(word)) {
			return offset
		}
	}
	return start
}

func (f *File) listWordOffsets(word string) []int {
	f.wordMutex.Lock()
	defer f.wordMutex.Unlock()
	if f.suffixes == nil {
		f.suffixes, f.wordOffsets = suffixarray.New([]byte(f.Text)), map[string][]int{}
	}
	offsets, isCached := f.wordOffsets[word]
	if !isCached {
		offsets = slices.DeleteFunc(f.suffixes.Lookup([]byte(word), -1), func(offset int) bool { return !f.isWholeWord(offset, offset+len(word)) })
		slices.Sort(offsets)
		f.wordOffsets[word] = offsets
	}
	return offsets
}

// isWholeWord reports whether no letter or digit adjoins Text[start:end].
func (f *File) isWholeWord(start, end int) bool {
	return (start == 0 || !IsWordByte(f.Text[start-1])) && (end == len(f.Text) || !IsWordByte(f.Text[end]))
}

// IsWordByte reports whether c can be part of an identifier.
func IsWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
