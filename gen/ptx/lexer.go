// Package ptx parses PTX assembly and describes what each instruction does.
//
// In the assembly strings of the model, $N refers to operand N of an intrinsic.
package ptx

import (
	"iter"
	"strconv"
	"strings"
)

// TokenKind classifies a Token.
type TokenKind uint8

// The token kinds.
const (
	EndOfText TokenKind = iota
	// Identifier is an opcode, register, label or variable name, or the sink "_".
	Identifier
	// Reference is $N.
	Reference
	Number
	// Modifier is a word with a leading dot: ".shared::cta", ".reg" or ".x".
	Modifier
	// Punctuation is one byte of any other kind.
	Punctuation
	QuotedString
)

// Token is one lexical element. Text omits white space inside a modifier, so
// it can be shorter than End-Offset.
type Token struct {
	Kind        TokenKind
	Text        string
	Offset, End int
}

// GetOperandIndex returns N for the reference $N, and -1 for any other token.
func (t Token) GetOperandIndex() int {
	if t.Kind != Reference {
		return -1
	}
	index, _ := strconv.Atoi(t.Text[1:])
	return index
}

// ScanTokens yields the tokens of text, without white space and comments.
func ScanTokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for token := scanToken(text, 0); token.Kind != EndOfText && yield(token); {
			token = scanToken(text, token.End)
		}
	}
}

// scanToken returns the first token of text at or after offset.
func scanToken(text string, offset int) Token {
	start := skipSpace(text, offset)
	if start == len(text) {
		return Token{Offset: start, End: start}
	}
	kind, end := Punctuation, start+1
	switch first := text[start]; {
	case first == '.':
		return scanModifier(text, start)
	case isDigit(first):
		for kind = Number; end < len(text) && (isWordByte[text[end]] || text[end] == '.'); {
			end++
		}
	case isWordByte[first] || first == '%' && skipWord(text, end) > end:
		kind, end = Identifier, skipWord(text, end)
		if first == '$' && end > start+1 && isDecimal(text[start+1:end]) {
			kind = Reference
		}
	case first == '"':
		body, _, _ := strings.Cut(text[end:], `"`)
		kind, end = QuotedString, min(end+len(body)+1, len(text))
	}
	return Token{kind, text[start:end], start, end}
}

func scanModifier(text string, start int) Token {
	wordStart := skipSpace(text, start+1)
	end, hasSpace := skipWord(text, wordStart), wordStart > start+1
	if end == wordStart {
		return Token{Punctuation, ".", start, start + 1}
	}
	for next := skipSpace(text, end); strings.HasPrefix(text[next:], "::"); next = skipSpace(text, end) {
		wordStart = skipSpace(text, next+len("::"))
		hasSpace = hasSpace || wordStart > end+len("::")
		end = skipWord(text, wordStart)
	}
	token := Token{Modifier, text[start:end], start, end}
	if hasSpace {
		token.Text = strings.Join(strings.Fields(token.Text), "")
	}
	return token
}

// skipSpace returns the offset after the white space and comments at offset.
func skipSpace(text string, offset int) int {
	for offset < len(text) {
		switch rest := text[offset:]; {
		case rest[0] <= ' ':
			offset++
		case rest[0] != '/':
			return offset
		case strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			offset += len(comment)
		case strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			offset += len(comment) + len("/**/")
		default:
			return offset
		}
	}
	return len(text)
}

func skipWord(text string, offset int) int {
	for offset < len(text) && isWordByte[text[offset]] {
		offset++
	}
	return offset
}

// isWordByte is PTX's followsym character class.
var isWordByte = func() (table [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$" {
		table[c] = true
	}
	return table
}()

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isDecimal(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
