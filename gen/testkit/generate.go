package testkit

import (
	"testing"

	"nvvmgen/gen/backend"
	"nvvmgen/gen/backend/docs"
	"nvvmgen/gen/backend/littest"
	"nvvmgen/gen/backend/tablegen"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/output"
)

// GenerateFiles returns the definitions, tests and docs of a legalized catalogue.
func GenerateFiles(t testing.TB, c *nvvm.Catalogue, options backend.Options) output.Files {
	t.Helper()
	files := output.Files{}
	for _, b := range []backend.Backend{tablegen.Backend{}, littest.Backend{}, docs.Backend{}} {
		artifacts, err := b.GenerateArtifacts(c, options)
		if err != nil {
			t.Fatal(err)
		}
		for _, artifact := range artifacts {
			files[artifact.Path] = artifact.Content
		}
	}
	return files
}
