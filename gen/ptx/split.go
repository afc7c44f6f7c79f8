package ptx

import "strings"

// SplitStatements returns one line for each statement and each brace of a scope,
// with single spaces and no comments.
func SplitStatements(text string) []string {
	var lines []string
	var line strings.Builder
	previousEnd := 0
	for token := range ScanTokens(text) {
		isScopeBrace := line.Len() == 0 && (token.Text == "{" || token.Text == "}")
		if line.Len() > 0 && token.Offset > previousEnd {
			line.WriteByte(' ')
		}
		// Partial assembly can have a space after a dot, which token.Text omits.
		line.WriteString(strings.Join(strings.Fields(text[token.Offset:token.End]), " "))
		if previousEnd = token.End; isScopeBrace || token.Text == ";" {
			lines = append(lines, line.String())
			line.Reset()
		}
	}
	if line.Len() > 0 {
		lines = append(lines, line.String())
	}
	return lines
}
