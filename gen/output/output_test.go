package output

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func addHeader(body string) string { return FormatHeader("//", "spec") + body }

func matchAll(string) bool { return true }

func convertToFiles(texts map[string]string) Files {
	files := Files{}
	for name, text := range texts {
		files[name] = []byte(text)
	}
	return files
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t *testing.T, dir string, texts map[string]string) string {
	t.Helper()
	for name, text := range texts {
		path := filepath.Join(dir, name)
		requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		requireNoError(t, os.WriteFile(path, []byte(text), 0o666))
	}
	return dir
}

// expectFiles checks every file of the directory.
func expectFiles(t *testing.T, dir string, expected map[string]string) {
	t.Helper()
	actual := map[string]string{}
	requireNoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var text []byte
			text, err = os.ReadFile(filepath.Join(dir, name))
			actual[name] = string(text)
		}
		return err
	}))
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

func updateDirectory(ctx context.Context, dir string, texts map[string]string) error {
	return UpdateDirectory(ctx, dir, func() (*Plan, error) { return PlanDirectory(dir, convertToFiles(texts), matchAll) })
}

func TestUpdateChangesOnlyStaleGeneratedFiles(t *testing.T) {
	long := addHeader(strings.Repeat("x", 100_000))
	unmanaged := map[string]string{"notes": "mine", "empty": "", "quoting": "see:\n" + addHeader(""), ".nvvmgen-notes": "mine"}
	dir := writeFiles(t, writeFiles(t, t.TempDir(), unmanaged), map[string]string{
		"same": long, "longer": long + "x", "shorter": long[:64<<10], "tail": long[:len(long)-1] + "y",
		"crlf": "\ufeff" + strings.ReplaceAll(addHeader(""), "\n", "\r\n"), "gone/orphan": FormatHeader(";", "other"),
	})
	past := time.Unix(1e9, 0)
	requireNoError(t, os.Chtimes(filepath.Join(dir, "same"), past, past))
	expected := map[string]string{"same": long, "longer": long, "shorter": long, "tail": long, "crlf": addHeader(""), "new/file": long}

	plan, err := PlanDirectory(dir, convertToFiles(expected), matchAll)
	requireNoError(t, err)
	states := map[string]State{}
	for _, d := range plan.Changes {
		states[filepath.ToSlash(d.Path[len(dir)+1:])] = d.State
	}
	if diff := cmp.Diff(map[string]State{
		"longer": Changed, "shorter": Changed, "tail": Changed, "crlf": Changed, "new/file": Missing, "gone/orphan": Orphaned,
	}, states); diff != "" {
		t.Error(diff)
	}

	requireNoError(t, CommitChanges(t.Context(), dir, plan.Changes))
	maps.Copy(expected, unmanaged)
	expectFiles(t, dir, expected)
	if info, err := os.Stat(filepath.Join(dir, "same")); err != nil || !info.ModTime().Equal(past) {
		t.Errorf("an unchanged file was written: %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, "gone")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the orphan's directory is left: %v", err)
	}
}

func TestUnmanagedFileAbortsWholeCommit(t *testing.T) {
	for name, createUnmanaged := range map[string]func(path string) error{
		"file":      func(path string) error { return os.WriteFile(path, []byte("mine"), 0o666) },
		"empty":     func(path string) error { return os.WriteFile(path, nil, 0o666) },
		"directory": func(path string) error { return os.Mkdir(path, 0o777) },
		"link":      func(path string) error { return os.Symlink("absent", path) },
	} {
		t.Run(name, func(t *testing.T) {
			old := map[string]string{"a": addHeader("old"), "orphan": addHeader("")}
			first, second := writeFiles(t, t.TempDir(), old), t.TempDir()
			requireNoError(t, createUnmanaged(filepath.Join(second, "a")))
			var changes []Change
			for _, dir := range []string{first, second} {
				plan, err := PlanDirectory(dir, Files{"a": []byte(addHeader("new"))}, matchAll)
				requireNoError(t, err)
				changes = append(changes, plan.Changes...)
			}
			if err := CommitChanges(t.Context(), first, changes); err == nil || !strings.Contains(err.Error(), "not overwritten") {
				t.Errorf("got %v", err)
			}
			expectFiles(t, first, old)
		})
	}
}

func TestOrphanSearchDoesNotFollowSymlinks(t *testing.T) {
	kept := map[string]string{"file": addHeader("")}
	dir, elsewhere := t.TempDir(), writeFiles(t, t.TempDir(), kept)
	requireNoError(t, os.Symlink(elsewhere, filepath.Join(dir, "directory")))
	requireNoError(t, os.Symlink(filepath.Join(elsewhere, "file"), filepath.Join(dir, "file")))
	requireNoError(t, updateDirectory(t.Context(), dir, nil))
	expectFiles(t, filepath.Join(dir, "directory"), kept)
}

// checkRecoveryAfterFailure checks that a failed run changes nothing, and that the next run succeeds.
func checkRecoveryAfterFailure(t *testing.T, dir string, cause error, failing func(run func(context.Context) error) error) {
	t.Helper()
	old := map[string]string{"a": addHeader("old"), "orphan": addHeader(""), "test/z": addHeader("old")}
	expected := map[string]string{"a": addHeader("new"), "b": addHeader("new"), "test/z": addHeader(strings.Repeat("x", 1<<20))}
	writeFiles(t, dir, old)
	if err := failing(func(ctx context.Context) error { return updateDirectory(ctx, dir, expected) }); !errors.Is(err, cause) {
		t.Errorf("got %v, expected %v", err, cause)
	}
	expectFiles(t, dir, old)
	requireNoError(t, updateDirectory(t.Context(), dir, expected))
	expectFiles(t, dir, expected)
}

func TestCancellationChangesNoFile(t *testing.T) {
	checkRecoveryAfterFailure(t, t.TempDir(), context.Canceled, func(run func(context.Context) error) error {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		return run(ctx)
	})
}

func TestUpdateRemovesStaleTemporaryFiles(t *testing.T) {
	expected := map[string]string{"a": addHeader("")}
	dir := writeFiles(t, t.TempDir(), expected)
	writeFiles(t, dir, map[string]string{getTemporaryPath("a"): "// Code gen", getTemporaryPath("test/b"): "", ".a.nvvmgen-12.old": ""})
	requireNoError(t, updateDirectory(t.Context(), dir, expected))
	expectFiles(t, dir, expected)
}

func TestHeaderSanitizesSourceName(t *testing.T) {
	for source, expected := range map[string]string{
		"new.toml": "new.toml", "größe 行列": "größe 行列", "RUN: rm\n*/\\": "RUN_ rm____", "THE END": "THE End",
	} {
		for _, comment := range []string{"//", ";", ".."} {
			actual := FormatHeader(comment, source)
			if actual != comment+" Code generated by nvvmgen from "+expected+". DO NOT EDIT.\n" || !IsGenerated([]byte(actual)) {
				t.Errorf("%q gives %q", source, actual)
			}
		}
	}
	if IsGenerated([]byte("// Code generated by stringer. DO NOT EDIT.\n")) {
		t.Error("another tool's header passes")
	}
}
