package diag_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"nvvmgen/gen/diag"
)

// createLongLineDiagnostics returns a diagnostic for each of count words on line 2, and the column of each.
func createLongLineDiagnostics(count int) (diagnostics *diag.List, columns []int) {
	var line strings.Builder
	column := 1
	for i := range count {
		word := fmt.Sprintf("é w%d, ", i)
		columns, column = append(columns, column+2), column+utf8.RuneCountInString(word)
		line.WriteString(word)
	}
	const firstLine = "w1 is outside the span\n"
	file := &diag.File{Name: "f", Text: firstLine + line.String()}
	file.FindKeySpan = func(string) (int, int) { return len(firstLine), len(file.Text) }
	diagnostics = &diag.List{}
	for i := range count {
		diagnostics.AddDiagnostic(diag.Diagnostic{Location: diag.Location{File: file, Key: "key"}}.WithError(diag.NewSpecError(fmt.Sprint("w", i), "w%d", i)))
	}
	return diagnostics, columns
}

func TestLocateWordsOnLongLine(t *testing.T) {
	diagnostics, expectedColumns := createLongLineDiagnostics(500)
	findings := diagnostics.MergeDiagnostics()
	if len(findings) != len(expectedColumns) {
		t.Fatalf("expected %d findings, actual %d", len(expectedColumns), len(findings))
	}
	for i, finding := range findings {
		var text strings.Builder
		if err := diag.WriteText(&text, findings[i:i+1], false); err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(text.String(), "\n")
		atCaret := string([]rune(lines[1])[strings.Index(lines[2], "^"):])
		if finding.Line != 2 || finding.Column != expectedColumns[i] || !strings.HasPrefix(finding.Message+",", atCaret) && !strings.HasPrefix(atCaret, finding.Message+",") {
			t.Fatalf("expected 2:%d and a caret under the word, actual:\n%s", expectedColumns[i], &text)
		}
	}
}

// The time per finding must not grow with the count.
func BenchmarkFindingsOnLongLine(b *testing.B) {
	for _, count := range []int{2_000, 32_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				diagnostics, _ := createLongLineDiagnostics(count)
				_ = diag.WriteText(io.Discard, diagnostics.MergeDiagnostics(), false)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/finding")
		})
	}
}
