package checkout

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/importer"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/output"
)

// Clang lowers a builtin without C++ only if the intrinsic's record has the link
// class, and TableGen cannot extend a record after its def. So a builtin for one
// of the checkout's own intrinsics needs an edit of that def. A def in a foreach
// or multiclass yields many records, so it gets linkTableClass, which chooses the
// builtin by the record's name. All installations share that class.
const (
	linkTableClass   = "NVVMBuiltinByName"
	linkTableComment = "// Links a builtin to an intrinsic by the name of its record.\n"
	linkTableEnd     = "    true : \"\")>;\n\n"
)

// link connects a builtin to an intrinsic that the checkout defines.
type link struct {
	record, builtin string
	// offset is the position after the colon of the def in the result of removeLinks.
	offset int
	// isLiteral is set if the def has the record's name as a literal, and so yields no other record.
	isLiteral bool
}

func (t *Tree) formatLinkTableStart() string {
	return linkTableComment + "class " + linkTableClass + " : " + t.Dialect.IR.LinkClass + "<!cond(\n"
}

// getLinkEntryPattern matches the installation's entries of the link table. Group 1 is the record.
func (t *Tree) getLinkEntryPattern() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^ *!eq\(NAME, "(\w+)"\) : "\w+", // nvvmgen: ` + regexp.QuoteMeta(t.installationName) + `\r?\n`)
}

// removeLinks returns text without the installation's links, and without the
// link table if no other entry remains.
func (t *Tree) removeLinks(text string) string {
	if !strings.Contains(text, linkTableClass) {
		return text
	}
	text = t.getLinkEntryPattern().ReplaceAllString(text, "")
	before, after, isEmpty := strings.Cut(text, convertLineEndings(t.formatLinkTableStart()+linkTableEnd, text))
	if !isEmpty {
		return text
	}
	return strings.ReplaceAll(before+after, " "+linkTableClass+",", "")
}

// listLinkEdits returns the insertions that add t.links to text, which is the
// result of removeLinks. An inline edit is for a patch, and has no marker.
func (t *Tree) listLinkEdits(text string, isInline bool) []udiff.Edit {
	var edits []udiff.Edit
	var entries string
	for _, l := range t.links {
		class := " " + linkTableClass + ","
		switch entry := fmt.Sprintf("    !eq(NAME, %q) : %q,", l.record, l.builtin); {
		case isInline && l.isLiteral && !strings.HasPrefix(text[l.offset:], class):
			class = fmt.Sprintf(" %s<%q>,", t.Dialect.IR.LinkClass, l.builtin)
		case isInline:
			entries += entry + "\n"
		default:
			entries += entry + " // nvvmgen: " + t.installationName + "\n"
		}
		if edit := (udiff.Edit{Start: l.offset, End: l.offset, New: class}); !strings.HasPrefix(text[l.offset:], class) && !slices.Contains(edits, edit) {
			edits = append(edits, edit)
		}
	}
	if entries == "" {
		return edits
	}
	tableStart := convertLineEndings(t.formatLinkTableStart(), text)
	offset := strings.Index(text, tableStart)
	if offset < 0 {
		// The class goes after the leading comments, before any use.
		offset = len(regexp.MustCompile(`\A\x{feff}?(//.*\n)*(\r?\n)?`).FindString(text))
		entries = t.formatLinkTableStart() + entries + linkTableEnd
	} else {
		// Entries are sorted by installation, so applying one again does not reorder them.
		offset += len(tableStart)
		for line := range strings.Lines(text[offset:]) {
			if _, owner, _ := strings.Cut(line, "// nvvmgen: "); !strings.Contains(line, "!eq(") || strings.TrimSpace(owner) > t.installationName {
				break
			}
			offset += len(line)
		}
	}
	return append(edits, udiff.Edit{Start: offset, End: offset, New: convertLineEndings(entries, text)})
}

// resolveLinks sets t.links to the links that the linked builtins of additions
// need in existing. It returns the reason for each builtin that cannot be linked.
func (t *Tree) resolveLinks(ctx context.Context, inspector *importer.Inspector, additions *nvvm.Catalogue, existing nvvm.Index) (map[*nvvm.Builtin]string, error) {
	added := additions.BuildIndex()
	builtins := collections.FilterSlice(additions.ListBuiltins(), func(b *nvvm.Builtin) bool {
		return b.Lowering == nvvm.LinkedLowering && added.Intrinsics[b.GetSubjectName()] == nil && existing.Intrinsics[b.GetSubjectName()].ClangBuiltin == ""
	})
	if len(builtins) == 0 {
		return nil, nil
	}
	text, err := t.readFile(nvvm.IntrinsicsPath)
	if text = t.removeLinks(text); err == nil {
		err = inspector.WriteFile(importer.IntrinsicsFile, []byte(text))
	}
	if err != nil {
		return nil, err
	}
	reasons := map[*nvvm.Builtin]string{}
	for _, b := range builtins {
		record := existing.Intrinsics[b.GetSubjectName()].Record
		definition, err := inspector.FindRecord(ctx, "llvm/IR/Intrinsics.td", []string{record})
		if err != nil {
			return nil, err
		}
		if definition == nil || !output.IsSameFile(definition.Path, inspector.Dir+"/"+importer.IntrinsicsFile) {
			reasons[b] = "its def is not in " + nvvm.IntrinsicsPath
			continue
		}
		t.links = append(t.links, locateLink(text, definition, b.Name))
	}
	err = t.checkLinks(ctx, inspector, text, existing)
	if err != nil && ctx.Err() == nil {
		for _, b := range builtins {
			reasons[b] = cmp.Or(reasons[b], err.Error())
		}
		err = nil
	}
	return reasons, err
}

// locateLink finds the colon that follows the record's name. A name can be an
// expression whose own colons are in parentheses or strings.
func locateLink(text string, definition *importer.RecordDefinition, builtin string) link {
	start := getLineOffset(text, definition.Line) + definition.Column - 1
	end, depth, isInString := start, 0, false
	for ; end < len(text)-1 && (text[end] != ':' || depth > 0 || isInString); end++ {
		switch c := text[end]; {
		case c == '"':
			isInString = !isInString
		case c == '(' && !isInString:
			depth++
		case c == ')' && !isInString:
			depth--
		}
	}
	name := strings.TrimSpace(strings.TrimPrefix(text[start:end], "def "))
	return link{record: definition.Name, builtin: builtin, offset: end + 1, isLiteral: name == definition.Name}
}

// checkLinks runs llvm-tblgen to confirm that t.links add exactly those links to text.
func (t *Tree) checkLinks(ctx context.Context, inspector *importer.Inspector, text string, existing nvvm.Index) error {
	linked, err := udiff.Apply(text, t.listLinkEdits(text, false))
	if err == nil {
		err = inspector.WriteFile(importer.IntrinsicsFile, []byte(linked))
	}
	if err != nil {
		return err
	}
	intrinsics, err := inspector.ReadIntrinsics(ctx)
	for _, in := range intrinsics {
		expected := existing.Intrinsics[in.Name].ClangBuiltin
		if i := slices.IndexFunc(t.links, func(l link) bool { return l.record == in.Record }); i >= 0 {
			expected = t.links[i].builtin
		}
		if in.ClangBuiltin != expected {
			return fmt.Errorf("the edit would link %s to %q instead of %q", in.Name, in.ClangBuiltin, expected)
		}
	}
	return err
}

// hideOwnLinks removes the installation's links from c, which was read from the checkout.
func (t *Tree) hideOwnLinks(c *nvvm.Catalogue) error {
	text, err := t.readFile(nvvm.IntrinsicsPath)
	isOwn := map[string]bool{}
	for _, match := range t.getLinkEntryPattern().FindAllStringSubmatch(text, -1) {
		isOwn[match[1]] = true
	}
	for _, in := range c.ListIntrinsics() {
		if isOwn[in.Record] {
			in.ClangBuiltin = ""
		}
	}
	return err
}
