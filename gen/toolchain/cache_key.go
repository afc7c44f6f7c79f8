package toolchain

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// cacheFormat must change with the meaning of an entry, which includes that of ptxas.Code.
const cacheFormat = "1"

// MemoizeRun returns the result of run, from the context's cache if possible. run
// must run the tool, and its result must depend only on input and args, the files
// that args name, and the files that any of these include. Its own runs are not cached.
func (t Tool) MemoizeRun(ctx context.Context, input []byte, args []string, run func(context.Context) (Result, error)) (Result, error) {
	cache, _ := ctx.Value(cacheContextKey{}).(*Cache)
	if cache == nil || !t.isDeterministic {
		return run(ctx)
	}
	ctx = WithCache(ctx, nil)
	getIdentity, _ := cache.identities.LoadOrStore(t.Path, sync.OnceValues(func() (string, error) { return t.computeIdentity(ctx) }))
	identity, err := getIdentity.(func() (string, error))()
	if errors.Is(err, context.Canceled) {
		// The canceled context can be that of another caller.
		return run(ctx)
	} else if err != nil {
		return Result{}, err
	}
	toPlaceholders, fromPlaceholders := buildPathReplacers(args)
	key := computeKey(identity, input, args, toPlaceholders)
	if result, found := cache.loadResult(key); found {
		return result.replacePaths(fromPlaceholders), ctx.Err()
	}
	result, err := run(ctx)
	// An input file can change while the tool runs.
	if err == nil && result.isReproducible() && key == computeKey(identity, input, args, toPlaceholders) {
		cache.storeResult(key, result.replacePaths(toPlaceholders))
	}
	return result, err
}

// computeIdentity describes the tool's version, its file and the LLVM libraries
// beside it, which a build can replace without relinking the tool.
func (t Tool) computeIdentity(ctx context.Context) (string, error) {
	version, err := t.runProcess(ctx, nil, "--version")
	identity := fmt.Sprintf("%s %q %q %q", cacheFormat, version.Stdout, version.Stderr, os.Getenv("LD_LIBRARY_PATH"))
	path, _ := filepath.EvalSymlinks(t.Path)
	path, _ = filepath.Abs(path)
	files, libraryDirectory := []string{path}, filepath.Join(filepath.Dir(path), "..", "lib")
	libraries, _ := os.ReadDir(libraryDirectory)
	for _, library := range libraries {
		if getLibraryPattern().MatchString(library.Name()) {
			files = append(files, filepath.Join(libraryDirectory, library.Name()))
		}
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			identity += fmt.Sprintf(" %q %d %d", file, info.Size(), info.ModTime().UnixNano())
		}
	}
	return identity, err
}

var (
	getLibraryPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^lib(LLVM|clang).*\.(so|dylib)`) })
	// getIncludePattern matches the include directives of TableGen and C.
	getIncludePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`include\s*["<]([^">\n]+)`) })
	// getTransientErrorPattern matches the errors that are about the machine or the tool, and not the input.
	getTransientErrorPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)internal (compiler )?error|allocat|out of memory|no space|disk quota|too many open|too large|permission denied|` +
			`i/?o (error|failure)|output error|temporarily unavailable|shared librar|(not|cannot|failed to|unable to) (be )?(open|write|create|read)`)
	})
)

// isReproducible reports whether the run succeeded or diagnosed its input. llc
// diagnoses an intrinsic that it cannot select by aborting.
func (r Result) isReproducible() bool {
	const maxInspectedLength = 4096
	switch {
	case r.ExitCode == 0:
		return true
	case getTransientErrorPattern().MatchString(r.Stderr[max(0, len(r.Stderr)-maxInspectedLength):]):
		return false
	case r.HasCrashed():
		return r.Signal == syscall.SIGABRT && strings.Contains(r.Stderr, "LLVM ERROR: ")
	}
	return strings.Contains(r.Stderr, "error") || strings.Contains(r.Stderr, "fatal")
}

// buildPathReplacers maps the temporary paths in args, which differ in every run,
// to placeholders and back. Both are nil if there are none.
func buildPathReplacers(args []string) (toPlaceholders, fromPlaceholders *strings.Replacer) {
	var pairs []string
	for i, arg := range args {
		if strings.HasPrefix(arg, filepath.Join(os.TempDir(), "nvvmgen-")) {
			pairs = append(pairs, arg, fmt.Sprintf("\x00argument %d\x00", i))
		}
	}
	if pairs == nil {
		return nil, nil
	}
	toPlaceholders = strings.NewReplacer(pairs...)
	slices.Reverse(pairs)
	return toPlaceholders, strings.NewReplacer(pairs...)
}

func (r Result) replacePaths(replacer *strings.Replacer) Result {
	if replacer != nil {
		r.Stdout, r.Stderr = []byte(replacer.Replace(string(r.Stdout))), replacer.Replace(r.Stderr)
	}
	return r
}

func computeKey(identity string, input []byte, args []string, toPlaceholders *strings.Replacer) string {
	digest := sha256.New()
	h := inputHasher{digest: digest, visited: map[string]bool{}}
	h.addField([]byte(identity))
	for i, arg := range args {
		if i > 0 && args[i-1] == "-I" {
			h.searchDirectories = append(h.searchDirectories, arg)
		}
		if toPlaceholders != nil {
			arg = toPlaceholders.Replace(arg)
		}
		h.addField([]byte(arg))
	}
	for _, arg := range args {
		h.addFile(arg)
	}
	h.addSource(input, ".")
	return hex.EncodeToString(digest.Sum(nil))
}

// inputHasher hashes sources with every file that their include directives could resolve to.
type inputHasher struct {
	digest            io.Writer
	searchDirectories []string
	visited           map[string]bool
}

func (h *inputHasher) addField(field []byte) {
	_, _ = fmt.Fprintf(h.digest, "%d:", len(field))
	_, _ = h.digest.Write(field)
}

func (h *inputHasher) addFile(path string) {
	info, err := os.Stat(path)
	exists := err == nil && info.Mode().IsRegular()
	if h.addField(fmt.Append(nil, exists)); exists && !h.visited[path] {
		h.visited[path] = true
		content, _ := os.ReadFile(path)
		h.addSource(content, filepath.Dir(path))
	}
}

func (h *inputHasher) addSource(content []byte, ownDirectory string) {
	h.addField(content)
	for _, match := range getIncludePattern().FindAllSubmatch(content, -1) {
		// The empty directory resolves an absolute path.
		for _, directory := range append([]string{"", ownDirectory}, h.searchDirectories...) {
			h.addFile(filepath.Join(directory, string(match[1])))
		}
	}
}
