package testkit

import (
	"embed"
	"io/fs"
	"testing"
)

//go:embed examples
var examples embed.FS

// Examples holds existing.toml, new.toml, and under mistakes/ specs that must
// be rejected.
var Examples, _ = fs.Sub(examples, "examples")

// ReadExample returns the text of one of the Examples.
func ReadExample(t testing.TB, name string) string {
	t.Helper()
	text, err := fs.ReadFile(Examples, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
