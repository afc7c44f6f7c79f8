package lint

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
)

// Headers is what a directory of CUDA headers does with reserved names.
type Headers struct {
	// used and called hold the first location of each name.
	used, called map[string]diag.Location
	defined      map[string]bool
}

var headerExtensions = []string{"", ".h", ".hpp", ".hh", ".hxx", ".cuh", ".inl", ".inc"}

// ReadHeaders reads the headers in and below dir.
func ReadHeaders(dir string) (*Headers, error) {
	h := &Headers{used: map[string]diag.Location{}, called: map[string]diag.Location{}, defined: map[string]bool{}}
	count := 0
	// The separator makes the walk follow dir if it is a link, as CUDA's own is.
	err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !slices.Contains(headerExtensions, filepath.Ext(path)) {
			return err
		}
		if info, statErr := os.Stat(path); statErr != nil || !info.Mode().IsRegular() {
			return nil //nolint:nilerr // A dangling link is not a header.
		}
		text, err := os.ReadFile(path)
		h.scanFile(&diag.File{Name: path, Text: string(text)})
		count++
		return err
	})
	if err == nil && count == 0 {
		err = fmt.Errorf("%s holds no headers", dir)
	}
	return h, err
}

func (h *Headers) scanFile(file *diag.File) {
	code := blankComments(file.Text)
	for end := 0; ; {
		start := strings.Index(code[end:], "__")
		if start < 0 {
			return
		}
		start += end
		for end = start; end < len(code) && diag.IsWordByte(code[end]); {
			end++
		}
		if start > 0 && diag.IsWordByte(code[start-1]) {
			continue
		}
		name, at := code[start:end], diag.Location{File: file, Offset: start}
		if _, seen := h.used[name]; !seen {
			h.used[name] = at
		}
		if !strings.HasPrefix(name, nvvm.BuiltinPrefix) {
			continue
		}
		after := strings.TrimSpace(code[end:])
		_, seen := h.called[name]
		switch {
		case strings.HasSuffix(strings.TrimSpace(code[:start]), "define") || startsFunctionBody(after):
			h.defined[name] = true
		case !seen && strings.HasPrefix(after, "("):
			h.called[name] = at
		}
	}
}

// blankComments replaces the comments and strings of C++ with spaces, so that
// every other byte keeps its offset.
func blankComments(text string) string {
	if !strings.ContainsAny(text, `/"`) {
		return text
	}
	code := []byte(text)
	for i := 0; i < len(code); i++ {
		n := measureCommentOrString(text[i:])
		for j := range n {
			code[i+j] = ' '
		}
		i += max(n-1, 0)
	}
	return string(code)
}

// measureCommentOrString returns the length of the comment or string that starts text.
func measureCommentOrString(text string) int {
	switch {
	case strings.HasPrefix(text, "//"):
		line, _, _ := strings.Cut(text, "\n")
		return len(line)
	case strings.HasPrefix(text, "/*"):
		body, _, _ := strings.Cut(text[2:], "*/")
		return min(len(body)+4, len(text))
	case strings.HasPrefix(text, `'"'`):
		return 3
	case text[0] == '"':
		n := 1
		for ; n < len(text) && text[n] != '"' && text[n] != '\n'; n++ {
			if text[n] == '\\' {
				n++
			}
		}
		return min(n+1, len(text))
	}
	return 0
}

// startsFunctionBody reports whether text is a parameter list and then a function's body.
func startsFunctionBody(text string) bool {
	if !strings.HasPrefix(text, "(") {
		return false
	}
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return strings.HasPrefix(strings.TrimPrefix(strings.TrimSpace(text[i+1:]), "noexcept "), "{")
			}
		case ';':
			return false
		}
	}
	return false
}

func checkHeaderNames(p *pass, b *nvvm.Builtin) {
	if p.CUDA == nil {
		return
	}
	if at, ok := p.CUDA.used[b.Name]; ok {
		p.reportNewBuiltin(b, finding{
			location: b.Origin.LocateKey("builtin.name"),
			message:  fmt.Sprintf("CUDA's headers use %s at %s: unless this is what they mean by it, they stop compiling or change meaning", b.Name, at),
		})
	}
}

// reportMissingCalls reports what the headers call and no catalogue declares.
func (r *linter) reportMissingCalls(catalogues []*nvvm.Catalogue) {
	if r.CUDA == nil {
		return
	}
	declared := map[string]bool{}
	for _, c := range catalogues {
		for _, b := range c.ListBuiltins() {
			declared[b.Name] = true
		}
	}
	fix := "declare the builtin"
	if r.Against == nil && !r.fromLLVM {
		fix += ", or name an LLVM that has it with --against"
	}
	for name, at := range r.CUDA.called {
		if !declared[name] && !r.CUDA.defined[name] && r.against.Builtins[name] == nil && r.Only.MatchName(name) {
			f := finding{location: at, topic: name, fix: fix, message: "the header calls " + name + ", which nothing declares: Clang cannot compile it"}
			r.diagnostics.AddDiagnostic(f.buildDiagnostic(findRule(ruleCUDAHeader), definition{Origin: &nvvm.Origin{}, name: name}))
		}
	}
}
