//go:build unix

package toolchain_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"nvvmgen/gen/toolchain"
)

// cachedTool is a script that logs each run, with a cache of its own.
type cachedTool struct {
	*testing.T
	directory string
	timeout   time.Duration
	maxSize   int64
}

func newCachedTool(t *testing.T, command string) *cachedTool {
	c := &cachedTool{T: t, directory: t.TempDir(), maxSize: toolchain.DefaultCacheSize}
	c.writeFile("version", "1")
	c.writeScript(command)
	return c
}

func (c *cachedTool) getPath(name string) string { return filepath.Join(c.directory, name) }

func (c *cachedTool) writeFile(name, content string) {
	_ = os.MkdirAll(filepath.Dir(c.getPath(name)), 0o777)
	if err := os.WriteFile(c.getPath(name), []byte(content), 0o777); err != nil {
		c.Fatal(err)
	}
}

func (c *cachedTool) writeScript(command string) {
	c.writeFile("bin/tool", fmt.Sprintf("#!/bin/sh\ncd '%s'\n[ \"$1\" = --version ] && exec cat version\necho >> log\n%s\n", c.directory, command))
}

// runTool runs the script as a new nvvmgen process would.
func (c *cachedTool) runTool(input string, args ...string) (toolchain.Result, error) {
	tool, err := toolchain.FindPtxas(c.getPath("bin/tool"))
	if err != nil {
		return toolchain.Result{}, err
	}
	tool.Timeout = c.timeout
	cache := &toolchain.Cache{Directory: c.getPath("cache"), MaxSize: c.maxSize}
	defer cache.TrimEntries()
	return tool.RunCommand(toolchain.WithCache(c.Context(), cache), []byte(input), args...)
}

func (c *cachedTool) countRuns() int {
	log, _ := os.ReadFile(c.getPath("log"))
	return len(log)
}

func (c *cachedTool) expectOutput(expected string, runCount int, input string, args ...string) {
	c.Helper()
	if result, err := c.runTool(input, args...); err != nil || string(result.Stdout) != expected || c.countRuns() != runCount {
		c.Errorf("got %q and error %v after %d runs, expected %q after %d", result.Stdout, err, c.countRuns(), expected, runCount)
	}
}

func (c *cachedTool) listEntries() []string {
	entries, _ := filepath.Glob(c.getPath("cache/*.nvvmgen-run*"))
	return entries
}

func TestCacheKeyCoversEveryInput(t *testing.T) {
	c := newCachedTool(t, "cat")
	c.writeFile("main.td", `include "nested/first.td"`)
	c.writeFile("base/nested/first.td", `include "second.td"`)
	c.writeFile("base/second.td", "1")
	input, args := "a", []string{"-I", c.getPath("overlay"), "-I", c.getPath("base"), c.getPath("main.td")}
	for i, change := range []func(){
		func() {},
		func() { input = "b" },
		func() { args = append(args, "-O0") },
		func() { args = append(args[:len(args)-1], "-O", "0") },
		func() { c.writeFile("main.td", `include "nested/first.td" `) },
		func() { c.writeFile("base/second.td", "2") },
		func() { c.writeFile("overlay/second.td", "") },
		func() { c.writeFile("version", "2") },
		func() { c.writeScript("cat -") },
		func() { c.writeFile("lib/libLLVM.so.22.1", "") },
	} {
		change()
		c.expectOutput(input, i+1, input, args...)
		c.expectOutput(input, i+1, input, args...)
	}
}

func TestTemporaryPathsShareEntry(t *testing.T) {
	c := newCachedTool(t, `printf %s "$1"`)
	t.Setenv("TMPDIR", c.directory)
	for _, name := range []string{"nvvmgen-1/a.check", "nvvmgen-2/b.check"} {
		c.writeFile(name, "content")
		c.expectOutput(c.getPath(name), 1, "", c.getPath(name))
	}
}

func TestOnlyReproducibleResultsAreCached(t *testing.T) {
	for command, expectedRunCount := range map[string]int{
		"echo 'error: unknown opcode' >&2; exit 1":                 1,
		"echo 'LLVM ERROR: Cannot select' >&2; kill -ABRT $$":      1,
		"echo 'LLVM ERROR: out of memory' >&2; kill -ABRT $$":      2,
		"echo 'error: unknown opcode' >&2; kill -SEGV $$":          2,
		"echo 'error: No space left on device' >&2; exit 1":        2,
		"echo 'ptxas fatal : Internal compiler error' >&2; exit 1": 2,
		"exit 1":        2,
		"kill -KILL $$": 2,
		"exec sleep 60": 2,
	} {
		c := newCachedTool(t, command)
		if strings.Contains(command, "sleep") {
			c.timeout = time.Second
		}
		first, firstErr := c.runTool("")
		second, secondErr := c.runTool("")
		if c.countRuns() != expectedRunCount || fmt.Sprint(first, firstErr) != fmt.Sprint(second, secondErr) {
			t.Errorf("%s: %d runs, expected %d; results %v and %v", command, c.countRuns(), expectedRunCount, first, second)
		}
	}
}

func TestDamagedEntryChangesNoResult(t *testing.T) {
	c := newCachedTool(t, "cat")
	c.expectOutput("other", 1, "other")
	other, _ := os.ReadFile(c.listEntries()[0])
	_ = os.Remove(c.listEntries()[0])
	c.expectOutput("text", 2, "text")
	path := c.listEntries()[0]
	valid, _ := os.ReadFile(path)
	damaged := [][]byte{other, nil}
	for i := 0; i < len(valid); i += 7 {
		flipped := []byte(string(valid))
		flipped[i] ^= 0x10
		damaged = append(damaged, flipped, valid[:i])
	}
	for _, content := range damaged {
		_ = os.WriteFile(path, content, 0o600)
		if result, err := c.runTool("text"); err != nil || string(result.Stdout) != "text" || result.ExitCode != 0 || result.Stderr != "" {
			t.Fatalf("entry %x: got %v and error %v", content, result, err)
		}
	}
	// The last run replaced the damaged entry.
	c.expectOutput("text", c.countRuns(), "text")
}

func TestUnwritableCacheChangesNoResult(t *testing.T) {
	c := newCachedTool(t, "cat")
	c.writeFile("cache", "a file in place of the directory")
	c.expectOutput("text", 1, "text")
	c.expectOutput("text", 2, "text")
}

func TestConcurrentRunsShareCache(t *testing.T) {
	c := newCachedTool(t, "cat")
	c.maxSize = 3 * 4096
	var runs sync.WaitGroup
	for i := range 40 {
		runs.Go(func() {
			input := strings.Repeat(fmt.Sprint(i%5), 100000)
			if result, err := c.runTool(input); err != nil || string(result.Stdout) != input {
				t.Errorf("run %d: got %d bytes and error %v", i, len(result.Stdout), err)
			}
		})
	}
	runs.Wait()
}

func TestTrimRemovesOnlyLeastRecentlyUsedEntries(t *testing.T) {
	c := newCachedTool(t, "cat")
	c.maxSize = 2 * 4096
	c.writeFile("cache/notes.txt", strings.Repeat("not an entry", 1000))
	c.expectOutput("a", 1, "a")
	c.expectOutput("b", 2, "b")
	for _, entry := range append(c.listEntries(), c.getPath("cache/notes.txt")) {
		_ = os.Chtimes(entry, time.Time{}, time.Now().Add(-time.Hour))
	}
	c.expectOutput("a", 2, "a")
	c.expectOutput("c", 3, "c")
	c.expectOutput("a", 3, "a")
	if _, err := os.Stat(c.getPath("cache/notes.txt")); err != nil || len(c.listEntries()) != 2 {
		t.Errorf("the cache has %d entries, expected 2; notes.txt: %v", len(c.listEntries()), err)
	}
}

func TestVariableSelectsCache(t *testing.T) {
	base, err := os.UserCacheDir()
	if err != nil {
		t.Skip(err)
	}
	for value, expected := range map[string]string{"": filepath.Join(base, "nvvmgen"), "/other": "/other", "off": ""} {
		t.Setenv(toolchain.CacheVariable, value)
		if cache := toolchain.OpenCache(); (cache == nil) != (expected == "") || cache != nil && cache.Directory != expected {
			t.Errorf("%s=%q gives %v, expected the directory %q", toolchain.CacheVariable, value, cache, expected)
		}
	}
}
