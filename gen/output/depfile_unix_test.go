//go:build unix

package output_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nvvmgen/gen/output"
	"nvvmgen/gen/testkit"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeDepfile(t *testing.T, target string, inputs ...string) {
	t.Helper()
	depfile, err := output.NewDepfile("gen.d", []string{target + "/A.td", target + "/B.td"}, inputs)
	requireNoError(t, err)
	changes, err := depfile.PlanChanges("A.td")
	requireNoError(t, err)
	requireNoError(t, depfile.UpdateAliases())
	requireNoError(t, output.CommitChanges(t.Context(), ".", changes))
}

// checkRebuilds checks that tool rebuilds target when input changes or is deleted, and only then.
func checkRebuilds(t *testing.T, tool, target, input string) {
	t.Chdir(t.TempDir())
	escapeNinja := strings.NewReplacer("$", "$$", " ", "$ ", ":", "$:").Replace
	files := map[string]string{input: "", "Makefile": "%/A.td:\n\t@echo REBUILT; touch \"$$TARGET/A.td\"\ninclude gen.d\n"}
	if tool == "ninja" {
		files["build.ninja"] = "rule r\n  command = echo REBUILT; touch \"$$TARGET/A.td\" \"$$TARGET/B.td\"\n  depfile = gen.d\n" +
			"build " + escapeNinja(target+"/A.td") + " " + escapeNinja(target+"/B.td") + ": r\n"
	}
	for path, content := range files {
		requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		requireNoError(t, os.WriteFile(path, []byte(content), 0o666))
	}
	requireNoError(t, os.Mkdir(target, 0o777))
	past, future := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	requireNoError(t, os.Chtimes(input, past, past))
	writeDepfile(t, target, input)
	expectRebuild := func(step string, expected bool) {
		t.Helper()
		command := exec.CommandContext(t.Context(), tool)
		if strings.Contains(target, "%") {
			// Make never takes such a target as the default goal.
			command.Args = append(command.Args, target+"/A.td")
		}
		command.Env = append(os.Environ(), "TARGET="+target, "MAKEFLAGS=")
		log, err := command.CombinedOutput()
		if err != nil || strings.Contains(string(log), "REBUILT") != expected {
			t.Errorf("%s, target %q, input %q, %s: expected a rebuild: %t; got %v:\n%s", tool, target, input, step, expected, err, log)
		}
	}
	expectRebuild("first build", true)
	expectRebuild("no change", false)
	requireNoError(t, os.Chtimes(input, future, future))
	expectRebuild("changed input", true)
	requireNoError(t, os.Remove(input))
	expectRebuild("deleted input", true)
}

func TestBuildToolsReadDepfile(t *testing.T) {
	for _, tool := range []string{"make", "ninja"} {
		t.Run(tool, func(t *testing.T) {
			if _, err := exec.LookPath(tool); err != nil {
				testkit.SkipMissingTool(t, tool)
			}
			for _, special := range append(strings.Split("x :;=#$%\\|*?[]()&'\"<>^`~!{}@,+\t\né", ""), ": ", "\\ ", "$(x)", "[a]", ":=", "  ") {
				checkRebuilds(t, tool, "out", "a"+special+"b/spec.toml")
				checkRebuilds(t, tool, "out", "(spec"+special)
			}
			for _, special := range []string{" ", ":", "=", "#", "$"} {
				checkRebuilds(t, tool, "o"+special+"t", "spec.toml")
			}
			// Ninja has no escape for a target with ";", "*" or "|".
			for _, special := range map[string][]string{"make": {";", "*", "|", "%"}}[tool] {
				checkRebuilds(t, tool, "o"+special+"t", "spec.toml")
			}
		})
	}
}

func TestDepfileRemovesUnusedAliases(t *testing.T) {
	t.Chdir(t.TempDir())
	writeDepfile(t, "out", "a;b.toml", "c;d.toml")
	writeDepfile(t, "out", "c;d.toml")
	if entries, err := os.ReadDir("gen.d.inputs"); len(entries) != 1 {
		t.Errorf("expected 1 alias, got %v, %v", entries, err)
	}
	writeDepfile(t, "out", "plain.toml")
	if entries, err := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("expected only the depfile, got %v, %v", entries, err)
	}
}
