package checkout

import (
	"fmt"
	"regexp"
	"strings"

	"nvvmgen/gen/backend"
)

// convertLineEndings gives text, which has LF endings, those of most lines of reference.
func convertLineEndings(text, reference string) string {
	if 2*strings.Count(reference, "\r\n") > strings.Count(reference, "\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// findInsertionOffset returns the offset of the installation's anchor in text,
// the content of the including file.
func findInsertionOffset(installation *backend.Installation, text string) (int, error) {
	if installation.Anchor == nil {
		return len(text), nil
	}
	if offset := installation.Anchor.FindOffset(text); offset >= 0 {
		return offset, nil
	}
	if installation.IsOptional {
		return len(text), nil
	}
	return 0, fmt.Errorf("cannot find the insertion point in %s: it has no %s", installation.IncludingFile, installation.Anchor.Description)
}

// getIncludePattern matches the line that includes includeName, with any spacing.
func getIncludePattern(includeName string) *regexp.Regexp {
	line := `[ \t]*#?[ \t]*include[ \t]*"` + regexp.QuoteMeta(includeName) + `"[^\r\n]*`
	return regexp.MustCompile(`(?m)^` + line + `\r?\n|\r?\n` + line + `\z`)
}

// addInclude returns text with the include line of installation. A text without a
// final newline still has none, so removeInclude restores it exactly.
func addInclude(installation *backend.Installation, text string) (string, error) {
	if getIncludePattern(installation.IncludeName).MatchString(text) {
		return text, nil
	}
	offset, err := findInsertionOffset(installation, text)
	line := installation.IncludeKeyword + ` "` + installation.IncludeName + `"`
	if err != nil {
		return "", fmt.Errorf("%w; add the line `%s` there by hand, and apply keeps it", err, line)
	}
	isLineStart := offset == 0 || text[offset-1] == '\n'
	if isLineStart || offset < len(text) {
		line += "\n"
	}
	if !isLineStart {
		line = "\n" + line
	}
	return text[:offset] + convertLineEndings(line, text) + text[offset:], nil
}

func removeInclude(installation *backend.Installation, text string) string {
	// Clang's source files are large, and most have no such include.
	if !strings.Contains(text, installation.IncludeName) {
		return text
	}
	return getIncludePattern(installation.IncludeName).ReplaceAllString(text, "")
}
