package factor

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"nvvmgen/gen/diag"
)

// AlignTokens distributes each list over as many columns as the longest list has. A token goes to the column
// that holds equal tokens, or else tokens of its kind.
func AlignTokens(lists [][]string) []Column {
	order := make([]int, len(lists))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(lists[b]) - len(lists[a]) })
	columns := make([]Column, len(lists[order[0]]))
	columnTokens := make([]map[string]bool, len(columns))
	for k := range columns {
		columns[k], columnTokens[k] = make(Column, len(lists)), map[string]bool{}
	}
	for _, i := range order {
		for w, k := range assignColumns(lists[i], columnTokens) {
			token := lists[i][w]
			columns[k][i], columnTokens[k][token], columnTokens[k][classifyToken(token)] = token, true, true
		}
	}
	return columns
}

// assignColumns returns the increasing column indexes for tokens that have the highest total score.
func assignColumns(tokens []string, columnTokens []map[string]bool) []int {
	gapCount := len(columnTokens) - len(tokens)
	// best[w][s] is the highest score of tokens[w:] after skipping s columns.
	best := make([][]int, len(tokens)+1)
	computeScore := func(w, s int) int {
		total := best[w+1][s]
		if columnTokens[w+s][tokens[w]] {
			total += 3
		}
		if columnTokens[w+s][classifyToken(tokens[w])] {
			total++
		}
		return total
	}
	for w := len(tokens); w >= 0; w-- {
		best[w] = make([]int, gapCount+2)
		for s := gapCount; s >= 0 && w < len(tokens); s-- {
			best[w][s] = max(computeScore(w, s), best[w][s+1])
		}
	}
	columnIndexes, s := make([]int, len(tokens)), 0
	for w := range tokens {
		for computeScore(w, s) < best[w][s] {
			s++
		}
		columnIndexes[w] = w + s
	}
	return columnIndexes
}

var getTokenKindPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?P<type>(?:v\d+)?(?:[bfisu]|bf|tf)\d+(?:x\d)?|u?e\dm\d(?:x\d)?|u?(?:i|ll|s)|[df])|(?P<shape>m\d+n\d+(?:k\d+)?|\d+x\d+b\w*)|` +
		`(?P<layout>row|col)|(?P<rounding>r[nzmps][ai]?)|(?P<space>global|shared|local|const|gen)(?:::\w+)?|(?P<scope>cta|cluster|gpu|sys)|` +
		`(?P<dims>a?\dd|a?cube)|(?P<num>[xv]?\d+))$`)
})

// classifyToken returns the kind of a PTX token, with a leading space that distinguishes it from every token.
func classifyToken(token string) string {
	if kind, ok := tokenKindCache.Load(token); ok {
		return kind.(string)
	}
	kind := " "
	for i, match := range getTokenKindPattern().FindStringSubmatch(token) {
		if i > 0 && match != "" {
			kind += getTokenKindPattern().SubexpNames()[i]
		}
	}
	tokenKindCache.Store(token, kind)
	return kind
}

var tokenKindCache sync.Map

// SuggestAxisName derives an identifier from role, or else from the kind or the values of c.
func SuggestAxisName(c Column, role string) string {
	values := slices.DeleteFunc(c.ListDistinctValues(), func(v string) bool { return v == "" })
	name := "word"
	switch kind := classifyToken(values[0]); {
	case role != "":
		name = role
	case kind != " " && !slices.ContainsFunc(values, func(v string) bool { return classifyToken(v) != kind }):
		name = kind[1:]
	case len(values) <= 2 && len(strings.Join(values, "_")) <= 14:
		name = strings.Join(values, "_")
	case !slices.ContainsFunc(values, func(v string) bool { return !strings.HasPrefix(v, strings.Split(values[0], "::")[0]+"::") }):
		name = strings.Split(values[0], "::")[0]
	}
	name = strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r > 127 || !diag.IsWordByte(byte(r)) }), "_")
	if name == "" || name[0] <= '9' {
		return "word"
	}
	return name
}
