package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"nvvmgen/gen/checkout/checkouttest"
	"nvvmgen/gen/nvvm"
)

// formatSpec returns a spec with one family, intrinsic and builtin for each of names.
func formatSpec(names ...string) string {
	text := "format = 1\n"
	for _, name := range names {
		text += fmt.Sprintf("[intrinsic.%s]\nname = %[1]q\nmemory = 'any'\nrequires = 'any'\nasm = 'pmevent %d;'\nbuiltin = true\n", name, len(name))
	}
	return text
}

func (c *checkoutFixture) removeFile(path string) {
	c.Helper()
	if err := os.Remove(path); err != nil {
		c.Fatal(err)
	}
}

func TestApplyRejectsOtherSpecWithSameInstallationName(t *testing.T) {
	c := newFakeFixture(t, 22)
	first := c.writeSpec("a/my-ops.toml", formatSpec("alpha"))
	c.runCommand(0, "apply", first)
	installed := c.readFiles()
	for _, name := range []string{"b/my-ops.toml", "a/my_ops.toml", "c/My-Ops.toml"} {
		// A shared definition does not make two existing specs the same.
		second := c.writeSpec(name, formatSpec("alpha", "beta"))
		for _, args := range [][]string{{"apply", second}, {"apply", second, "--check"}, {"apply", second, "--remove"}} {
			c.runCommand(2, args...)
			c.expectOutput(`generated from another source \(.*a/my-ops.toml`)
		}
	}
	second := filepath.Join(c.specDirectory, "b/my-ops.toml")
	c.runCommand(1, "apply", second, "--patch")
	c.expectOutput(`already has llvm.nvvm.alpha, at .*Gen_my_ops.td`)
	if c.runCommand(0, "apply", second, "--patch", "--missing"); strings.Contains(c.stderr, "--remove") {
		t.Errorf("the other spec's files count as this one's: %s", c.stderr)
	}
	c.expectUnchanged(installed)
	checkouttest.ApplyPatch(t, c.dir, c.stdout)
	c.expectDeclared(true, "alpha", "beta")
	installed = c.readFiles()
	c.runCommand(2, "apply", "--remove", "--name", "my_ops.toml")
	c.removeFile(first)
	c.runCommand(2, "apply", c.writeSpec("d/my-ops.toml", formatSpec("gamma")))
	c.expectUnchanged(installed)
	c.runCommand(0, "apply", "--remove", "--name", "my-ops")
	c.expectDeclared(false, "alpha")
}

func TestApplyUpdatesEditedOrMovedSpec(t *testing.T) {
	c := newFakeFixture(t, 22)
	pristine := c.readFiles()
	c.runCommand(0, "apply", c.writeSpec("a/ops.toml", formatSpec("alpha")))
	edited := c.writeSpec("a/ops.toml", formatSpec("beta", "gamma"))
	c.runCommand(0, "apply", edited)
	c.expectDeclared(false, "alpha")
	c.runCommand(0, "apply", c.writeSpec("copy/ops.toml", formatSpec("beta", "gamma")), "--check")

	c.removeFile(edited)
	moved := c.writeSpec("b/ops.toml", formatSpec("beta"))
	c.runCommand(0, "apply", moved)
	c.expectDeclared(false, "gamma")

	c.removeFile(moved)
	renamed := c.writeSpec("b/renamed.toml", formatSpec("beta", "epsilon"))
	c.runCommand(0, "apply", renamed)
	c.runCommand(0, "apply", renamed, "--check")
	c.expectDeclared(true, "beta", "epsilon")
	c.runCommand(0, "apply", c.writeSpec("b/renamed.toml", "format = 1\n[intrinsic"), "--remove")
	c.expectUnchanged(pristine)
}

// The first release wrote no manifest.
func TestApplyUpdatesInstallationWithoutManifest(t *testing.T) {
	c := newFakeFixture(t, 19)
	pristine, first := c.readFiles(), c.writeSpec("a/my-ops.toml", formatSpec("alpha"))
	manifest := filepath.Join(c.dir, checkouttest.BackendDirectory, "NVPTXIntrinsicsGen_my_ops.json")
	c.runCommand(0, "apply", first)
	c.removeFile(manifest)
	c.runCommand(0, "apply", first, "--check")
	c.runCommand(2, "apply", c.writeSpec("b/my-ops.toml", formatSpec("beta")))
	c.runCommand(2, "apply", c.writeSpec("a/my_ops.toml", formatSpec("alpha")), "--remove")
	c.runCommand(0, "apply", c.writeSpec("a/my-ops.toml", formatSpec("alpha", "beta")))
	c.removeFile(manifest)
	c.runCommand(0, "apply", first, "--remove")
	c.expectUnchanged(pristine)
}

// installFirstReleaseFiles adds the files and includes that the first release
// wrote, and returns the path of their spec.
func (c *checkoutFixture) installFirstReleaseFiles() string {
	archive, err := txtar.ParseFile("testdata/first_release_checkout.txtar")
	if err != nil {
		c.Fatal(err)
	}
	for _, file := range archive.Files[1:] {
		checkouttest.WriteFile(c, c.dir, file.Name, string(file.Data))
	}
	for name, line := range map[string]string{
		nvvm.IntrinsicsPath:               `include "llvm/IR/IntrinsicsNVVMGen_ops.td"`,
		nvvm.InstructionsPath:             `include "NVPTXIntrinsicsGen_ops.td"`,
		c.Release.Clang.GetBuiltinsPath(): `#include "clang/Basic/BuiltinsNVPTXGen_ops.def"`,
	} {
		before, after, hasUndef := strings.Cut(checkouttest.ReadFile(c, c.dir, name), "#undef BUILTIN")
		if hasUndef {
			after = "#undef BUILTIN" + after
		}
		checkouttest.WriteFile(c, c.dir, name, before+line+"\n"+after)
	}
	return c.writeSpec("ops.toml", string(archive.Files[0].Data))
}

func TestOnlyKeepsDefinitionsOfFirstRelease(t *testing.T) {
	c := newFakeFixture(t, 19)
	pristine, source := c.readFiles(), c.installFirstReleaseFiles()
	c.runCommand(1, "apply", c.writeSpec("other.toml", formatSpec("alpha_one")))
	c.expectOutput(`already has llvm.nvvm.alpha_one, at .*IntrinsicsNVVMGen_ops.td:\d+`)
	c.runCommand(0, "apply", source, "--only", "beta")
	c.expectDeclared(true, "alpha_one", "__nvvm_alpha_one", "beta")
	c.runCommand(0, "apply", source, "--remove")
	c.expectUnchanged(pristine)
	c.runCommand(0, "apply", c.installFirstReleaseFiles(), "--remove")
	c.expectUnchanged(pristine)
}

func TestOnlyDetectsStaleManifest(t *testing.T) {
	c := newFakeFixture(t, 19)
	const manifest, intrinsics = checkouttest.BackendDirectory + "NVPTXIntrinsicsGen_ops.json", "llvm/include/llvm/IR/IntrinsicsNVVMGen_ops.td"
	source := c.writeSpec("ops.toml", formatSpec("alpha", "beta", "gamma"))
	c.runCommand(0, "apply", source, "--only", "alpha")
	staleManifest := checkouttest.ReadFile(c, c.dir, manifest)
	c.runCommand(0, "apply", source, "--only", "beta")
	checkouttest.WriteFile(c, c.dir, manifest, staleManifest)
	c.runCommand(0, "apply", source, "--only", "gamma")
	c.expectDeclared(true, "alpha", "beta", "gamma")

	c.appendToFile(intrinsics, `foreach name = ["delta"] in def int_nvvm_ # name : Intrinsic<[], [], []>;`)
	c.runCommand(2, "apply", source, "--only", "alpha")
	c.expectOutput("the installed definitions are unknown")
	c.runCommand(0, "apply", source)
	checkouttest.WriteFile(c, c.dir, manifest, "{")
	c.runCommand(2, "apply", source, "--only", "alpha")
	c.expectOutput("cannot parse .*Gen_ops.json")
}
