package encoder

import (
	"slices"
	"strings"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/factor"
	"nvvmgen/gen/ptx"
)

// segment is literal text followed by tokens that may differ between variants.
type segment struct {
	literal string
	tokens  []string
	// separator joins the tokens. A dot replaces it if some variant omits a token.
	separator string
	// role is the name of the axis that a single token becomes.
	role string
}

// segmentedString is a string value of a spec, split into literal and variable parts.
type segmentedString []segment

func newLiteral(s string) segmentedString { return segmentedString{{literal: s}} }

// newVariable returns a string that becomes one axis if it varies.
func newVariable(role, s string) segmentedString {
	return segmentedString{{tokens: []string{s}, role: role}}
}

func splitDottedName(s string) segmentedString {
	return segmentedString{{tokens: strings.Split(s, "."), separator: "."}}
}

// splitIdentifier splits a name in which a spec can write a dot for an underscore.
func splitIdentifier(s string) segmentedString {
	rest := strings.TrimLeft(s, "_")
	underscores := strings.TrimSuffix(s, rest)
	if first, rest, hasUnderscore := strings.Cut(rest, "_"); hasUnderscore && underscores != "" {
		return segmentedString{{literal: underscores + first + "_", tokens: strings.Split(rest, "_"), separator: "_"}}
	}
	return segmentedString{{tokens: strings.Split(s, "_"), separator: "_"}}
}

// splitAssembly returns assembly in which each dot-separated token can vary, except an
// operand's name and a token after "{", where a placeholder would be ambiguous.
func splitAssembly(assembly string) segmentedString {
	var t segmentedString
	fixedStart := 0
	tokens := slices.Collect(ptx.ScanTokens(assembly))
	for i := 0; i < len(tokens); i++ {
		token := tokens[i]
		if token.Kind == ptx.Punctuation || token.Kind == ptx.QuotedString || token.Text[0] == '$' {
			continue
		}
		start := token.End - len(strings.TrimLeft(assembly[token.Offset:token.End], ".% "))
		i += countSuffixTokens(tokens[i:])
		if end := tokens[i].End; start == 0 || assembly[start-1] != '{' {
			t, fixedStart = append(t, segment{literal: assembly[fixedStart:start], tokens: strings.Split(assembly[start:end], "."), separator: "."}), end
		}
	}
	return append(t, segment{literal: assembly[fixedStart:]})
}

// countSuffixTokens returns how many tokens after tokens[0] are its modifiers and ".{name}" placeholders.
func countSuffixTokens(tokens []ptx.Token) int {
	const placeholderLength = 4
	count := 0
	for {
		switch rest := tokens[count+1:]; {
		case len(rest) == 0 || rest[0].Offset != tokens[count].End:
			return count
		case rest[0].Kind == ptx.Modifier && rest[0].End-rest[0].Offset == len(rest[0].Text):
			count++
		case len(rest) >= placeholderLength && rest[0].Text == "." && rest[1].Text == "{" && rest[2].Text[0] != '$' && rest[3].Text == "}":
			count += placeholderLength
		default:
			return count
		}
	}
}

// getStructureKey is equal for the strings that one template can produce.
func (t segmentedString) getStructureKey() string {
	var b strings.Builder
	for _, p := range t {
		b.WriteString(p.literal + "\x00" + p.separator + p.role)
	}
	return b.String()
}

// buildTemplate returns one template for texts, which have equal structure keys. getAxisName names each column
// that varies.
func buildTemplate(texts []segmentedString, getAxisName func(c factor.Column, role string) string) string {
	var b strings.Builder
	for i, p := range texts[0] {
		b.WriteString(p.literal)
		columns := factor.AlignTokens(collections.MapSlice(texts, func(t segmentedString) []string { return t[i].tokens }))
		separator := p.separator
		if slices.ContainsFunc(columns, func(c factor.Column) bool { return slices.Contains(c, "") }) {
			separator = "."
		}
		for k, c := range columns {
			if k > 0 {
				b.WriteString(separator)
			}
			if values := c.ListDistinctValues(); len(values) == 1 {
				b.WriteString(values[0])
			} else {
				b.WriteString("{" + getAxisName(c, p.role) + "}")
			}
		}
	}
	return b.String()
}
