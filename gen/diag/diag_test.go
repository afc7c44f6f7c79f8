package diag_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nvvmgen/gen/diag"
)

// createLineFile returns a file in which a key is the text of its line's start.
func createLineFile(name, text string) *diag.File {
	return &diag.File{Name: name, Text: text, FindKeySpan: func(key string) (int, int) {
		start := strings.Index(text, key)
		return start, start + strings.Index(text[start:], "\n")
	}}
}

func formatDiagnostics(t *testing.T, write func(*strings.Builder) error) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestFormats(t *testing.T) {
	file := createLineFile("a,b:c.toml", "first\r\n\tdoc = \"größe\x1b size\"\r\n")
	var list diag.List
	for _, name := range []string{"llvm.nvvm.b", "llvm.nvvm.a", "llvm.nvvm.b"} {
		list.AddDiagnostic(diag.Diagnostic{
			Location: diag.Location{File: file, Key: "doc", Word: "size"}, Severity: diag.Error, Rule: "r", Name: name,
			Message: "100% <bad>\n::x", Fix: "mend\nit",
		})
	}
	list.AddDiagnostic(diag.Diagnostic{Location: diag.Location{File: file, Line: 1}, Severity: diag.Warning, Rule: "w", Message: "odd"})
	findings := list.MergeDiagnostics()

	text := formatDiagnostics(t, func(b *strings.Builder) error { return diag.WriteText(b, findings, false) })
	if diff := cmp.Diff(`a,b:c.toml:1:1: warning: odd [w]
    first
    ^
a,b:c.toml:2:16: error: 100% <bad> ::x [r]
     doc = "größe  size"
                   ^
    in: llvm.nvvm.a and 1 more
    fix: mend it
`, text); diff != "" {
		t.Error(diff)
	}

	coloured := formatDiagnostics(t, func(b *strings.Builder) error { return diag.WriteText(b, findings, true) })
	plain := strings.NewReplacer("\x1b[0m", "", "\x1b[1m", "", "\x1b[1;31m", "", "\x1b[1;32m", "", "\x1b[1;35m", "").Replace(coloured)
	if plain != text || !strings.Contains(coloured, "\x1b[1;31merror:") || !strings.Contains(coloured, "\x1b[1;35mwarning:") {
		t.Errorf("coloured: %q", coloured)
	}

	if diff := cmp.Diff(`::warning file=a%2Cb%3Ac.toml,line=1,col=1,title=w::odd
::error file=a%2Cb%3Ac.toml,line=2,col=16,title=r::100%25 <bad>%0A::x%0AIn: llvm.nvvm.a and 1 more%0AFix: mend%0Ait
`, formatDiagnostics(t, func(b *strings.Builder) error { return diag.WriteGitHub(b, findings) })); diff != "" {
		t.Error(diff)
	}

	var decoded []map[string]any
	if err := json.Unmarshal([]byte(formatDiagnostics(t, func(b *strings.Builder) error { return diag.WriteJSON(b, findings) })), &decoded); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]map[string]any{
		{"file": file.Name, "line": 1.0, "column": 1.0, "severity": "warning", "rule": "w", "message": "odd", "intrinsics": []any{}},
		{
			"file": file.Name, "line": 2.0, "column": 16.0, "severity": "error", "rule": "r", "message": "100% <bad>\n::x",
			"intrinsics": []any{"llvm.nvvm.a", "llvm.nvvm.b"}, "fix": "mend\nit",
		},
	}, decoded); diff != "" {
		t.Error(diff)
	}
}

func TestLongLineIsCutAroundTheCaret(t *testing.T) {
	var list diag.List
	pad := strings.Repeat("é ", 5000)
	list.AddDiagnostic(diag.Diagnostic{Location: diag.Location{File: createLineFile("f", "k "+pad+"X "+pad+"\n"), Key: "k", Word: "X"}})
	lines := strings.Split(formatDiagnostics(t, func(b *strings.Builder) error { return diag.WriteText(b, list.MergeDiagnostics(), false) }), "\n")
	if source := []rune(lines[1]); len(source) > 170 || source[strings.Index(lines[2], "^")] != 'X' {
		t.Errorf("got\n%s\n%s", lines[1], lines[2])
	}
}

func TestMergingDoesNotDependOnOrder(t *testing.T) {
	at := diag.Location{File: createLineFile("f", "attrs = one {axis} two\n"), Key: "attrs"}
	var diagnostics []diag.Diagnostic
	for _, word := range []string{"two", "one", "y", "x"} {
		diagnostics = append(diagnostics, diag.Diagnostic{Location: at, Family: "f", Name: "f." + word}.WithError(diag.NewSpecError(word, "bad %s", word)))
	}
	diagnostics = append(diagnostics, diag.Diagnostic{Location: at, Family: "g", Name: "g.x"}.WithError(diag.NewSpecError("x", "bad %s", "x")))
	expected := []string{"1 bad x [f.x f.y]", "1 bad x [g.x]", "9 bad one [f.one]", "20 bad two [f.two]"}
	for start := range diagnostics {
		var list diag.List
		for i := range diagnostics {
			list.AddDiagnostic(diagnostics[(start+i)%len(diagnostics)])
		}
		var actual []string
		for _, f := range list.MergeDiagnostics() {
			actual = append(actual, fmt.Sprint(f.Column, " ", f.Message, " ", f.Intrinsics))
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Error(diff)
		}
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"readonly", "readnone", "mayLoad", "b"}
	const choices = "; the choices are b, mayLoad, readnone, readonly"
	for word, expected := range map[string]string{
		"readnoly": `; did you mean "readonly"?`, "MAYLOD": `; did you mean "mayLoad"?`,
		"a": choices, "": choices, "volatile": choices, "ｒｅａｄｏｎｌｙ": choices,
	} {
		if actual := diag.SuggestWord(word, known); actual != expected {
			t.Errorf("%q: actual %q, expected %q", word, actual, expected)
		}
	}
	if actual := diag.SuggestWord("volatile", strings.Split("abcdefghijklmnopqrstuvwxyz", "")); actual != "" {
		t.Errorf("among many words: actual %q", actual)
	}
}
