package diag

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	maxListedChoices = 24
	// These limits bound the cost of the edit-distance search.
	maxSearchedWords = 512
	maxWordBytes     = 200
)

// SuggestWord returns the tail of a message about an unknown word: the nearest
// known word if one is near, or else all of them if they are few.
func SuggestWord(word string, known []string) string {
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	lower, length := strings.ToLower(word), utf8.RuneCountInString(word)
	best, bestDistance := "", min(max(2, length/3), length-1)+1
	for _, k := range known {
		if len(word) > maxWordBytes || len(k) > maxWordBytes {
			continue
		}
		if d := computeEditDistance(lower, strings.ToLower(k)); d < bestDistance {
			best, bestDistance = k, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("; did you mean %q?", best)
	case len(known) > 0 && len(known) <= maxListedChoices:
		if known[0] == "" {
			known[0] = `""`
		}
		return "; the choices are " + strings.Join(known, ", ")
	}
	return ""
}

// computeEditDistance counts edits, of which a swap of two letters is one.
func computeEditDistance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return d
}

// SuggestKey is SuggestWord among a map's keys.
func SuggestKey[V any](word string, known map[string]V) string {
	if len(known) > maxSearchedWords {
		return ""
	}
	return SuggestWord(word, slices.Collect(maps.Keys(known)))
}

// FormatCount returns "1 thing" or "n things".
func FormatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
