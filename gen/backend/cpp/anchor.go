package cpp

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"nvvmgen/gen/backend"
)

// position is a location within the braces of a function or namespace.
type position struct {
	// description follows the name of the function in an error message.
	description string
	// findOffset gets the text from the opening brace to the closing one, both
	// included. It returns -1 if the text lacks the position.
	findOffset func(body string) int
}

var (
	bodyStart  = position{"", func(string) int { return 1 }}
	bodyEnd    = position{"", func(body string) int { return len(body) - 1 }}
	lastReturn = position{" that ends with a return statement", findLastReturn}
	switchEnd  = position{" with a switch statement", func(body string) int {
		_, end := findSwitch(body)
		return end
	}}
	// Control reaches switchFallback if no hand-written case applies.
	switchFallback = position{" with a default label or a final return statement", func(body string) int {
		if start, end := findSwitch(body); start >= 0 {
			if labels := findDirectMatches(body[start:end], `\bdefault\s*:`); len(labels) > 0 {
				return start + labels[0][1]
			}
		}
		return findLastReturn(body)
	}}
)

// newAnchor returns the anchor at a position in the definition of name.
func newAnchor(name string, at position) *backend.Anchor {
	return &backend.Anchor{Description: "definition of " + name + at.description, FindOffset: func(text string) int {
		code := MaskNonCode(text)
		start, end := findBody(code, name)
		if start < 0 {
			return -1
		}
		offset := at.findOffset(code[start:end])
		if offset < 0 {
			return -1
		}
		return moveToLineStart(text, code, start+offset)
	}}
}

// moveToLineStart returns the start of the line of offset or of the next one,
// if there is no code between the two. Otherwise it returns offset.
func moveToLineStart(text, code string, offset int) int {
	if start := strings.LastIndexByte(code[:offset], '\n') + 1; strings.TrimSpace(text[start:offset]) == "" {
		return start
	}
	if rest, _, hasNextLine := strings.Cut(text[offset:], "\n"); hasNextLine {
		if trimmed := strings.TrimSpace(rest); trimmed == "" || strings.HasPrefix(trimmed, "//") {
			return offset + len(rest) + 1
		}
	}
	return offset
}

var getNonCodePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|^[ \t]*#(?:.*\\\r?\n)*.*`)
})

// MaskNonCode replaces each byte of the comments, literals and preprocessor
// directives of C++ text with a space.
func MaskNonCode(text string) string {
	return getNonCodePattern().ReplaceAllStringFunc(text, func(match string) string { return strings.Repeat(" ", len(match)) })
}

// findBody returns the offset of the opening brace of the definition of name and
// the offset after its closing brace, or -1 twice. Releases differ in the letter
// case of some names.
func findBody(code, name string) (start, end int) {
	for _, match := range regexp.MustCompile(`(?im)^(?:\w[\w \t*&:]*[ \t*&])?`+regexp.QuoteMeta(name)+`\s*[({]`).FindAllStringIndex(code, -1) {
		for offset := match[1] - 1; 0 <= offset && offset < len(code) && code[offset] != ';'; {
			switch previous := code[offset-1]; {
			case code[offset] == '{' && (offset == match[1]-1 || strings.IndexByte(" \t\r\n)}", previous) >= 0):
				if end := skipBrackets(code, offset); end >= 0 {
					return offset, end
				}
				return -1, -1
			case code[offset] == '(' || code[offset] == '{':
				// These are the parameters, or the initializer of a member.
				offset = skipBrackets(code, offset)
			default:
				offset++
			}
		}
	}
	return -1, -1
}

// skipBrackets returns the offset after the bracket that closes the one at start, or -1.
func skipBrackets(code string, start int) int {
	depth := 0
	for offset := start; offset < len(code); offset++ {
		switch code[offset] {
		case '(', '{':
			depth++
		case ')', '}':
			if depth--; depth == 0 {
				return offset + 1
			}
		}
	}
	return -1
}

// findDirectMatches returns the matches of pattern that are in no braces nested in body.
func findDirectMatches(body, pattern string) [][]int {
	depth, countedEnd := 0, 0
	return slices.DeleteFunc(regexp.MustCompile(pattern).FindAllStringIndex(body, -1), func(match []int) bool {
		skipped := body[countedEnd:match[0]]
		depth, countedEnd = depth+strings.Count(skipped, "{")-strings.Count(skipped, "}"), match[0]
		return depth != 1
	})
}

// findSwitch returns the braces of the first switch statement directly in body, as findBody does.
func findSwitch(body string) (start, end int) {
	matches := findDirectMatches(body, `\bswitch\s*\([^{]*\{`)
	if len(matches) == 0 {
		return -1, -1
	}
	return matches[0][1] - 1, skipBrackets(body, matches[0][1]-1)
}

// findLastReturn returns the offset of the last statement of body if that is an
// unconditional return, and -1 otherwise.
func findLastReturn(body string) int {
	match := regexp.MustCompile(`[;{}]\s*(return)\b[^;]*;\s*\}$`).FindStringSubmatchIndex(body)
	if match == nil {
		return -1
	}
	return match[2]
}
