package e2e

import (
	"regexp"
	"strings"
	"testing"

	"nvvmgen/gen/checkout/checkouttest"
)

func TestImportsFollowThePackageOrder(t *testing.T) {
	rows := map[string]int{}
	for i, row := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(checkouttest.ReadFile(t, repositoryRoot, "docs/architecture.md"), -1) {
		for _, name := range regexp.MustCompile(`[\w/]+`).FindAllString(row, -1) {
			rows[name] = i + 1
		}
	}
	short := strings.NewReplacer("nvvmgen/gen/", "", "nvvmgen/", "").Replace
	listing := newShell(t).runCommand(`go -C "$CLONE" list -f '{{.ImportPath}} {{join .Imports " "}}' ./gen/... ./spec ./templates`)
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		importer := short(paths[0])
		if rows[importer] == 0 {
			t.Errorf("the table of packages lacks %s", importer)
		}
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, "nvvmgen/") && rows[short(imported)] >= rows[importer] {
				t.Errorf("%s imports %s, which is not in a row above it", importer, short(imported))
			}
		}
	}
}
