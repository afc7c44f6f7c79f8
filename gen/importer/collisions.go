package importer

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
)

// ParseError is llvm-tblgen's rejection of the checkout's own files.
type ParseError struct{ Message string }

func (e *ParseError) Error() string { return "llvm-tblgen failed: " + e.Message }

// RecordDefinition is the position of the name in a def statement. Line and Column start at 1.
type RecordDefinition struct {
	Name, Path   string
	Line, Column int
}

var getRedefinitionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?ms)error: def already exists: (\w+).*?^([^\n]+):(\d+):(\d+): note: location of previous definition`)
})

// FindRecord returns the first of names that rootFile defines, or nil. It defines
// each name again, so TableGen also finds records that foreach or defm generates.
func (i *Inspector) FindRecord(ctx context.Context, rootFile string, names []string) (*RecordDefinition, error) {
	tblgen, err := i.tools.FindTool("llvm-tblgen")
	if err != nil {
		return nil, err
	}
	input := fmt.Sprintf("include %q\ndef %s;\n", rootFile, strings.Join(names, ";\ndef "))
	backendDirectory := filepath.Join(i.dir, filepath.Dir(nvvm.InstructionsPath))
	result, err := tblgen.RunCommand(ctx, []byte(input), append(i.BuildIncludeArgs(backendDirectory), "--null-backend")...)
	if err != nil || result.ExitCode == 0 {
		return nil, err
	}
	match := getRedefinitionPattern().FindStringSubmatch(result.Stderr)
	if match == nil || !slices.Contains(names, match[1]) {
		return nil, &ParseError{strings.TrimSpace(regexp.MustCompile(`(?m)^.*error: .*|\z`).FindString(result.Stderr))}
	}
	line, _ := strconv.Atoi(match[3])
	column, _ := strconv.Atoi(match[4])
	return &RecordDefinition{match[1], filepath.Clean(match[2]), line, column}, nil
}

// ReadIntrinsics returns the checkout's intrinsics, without their instructions.
func (i *Inspector) ReadIntrinsics(ctx context.Context) ([]*nvvm.Intrinsic, error) {
	return i.readIntrinsics(ctx, Declarations)
}

// FindForeignBuiltins returns the location of each of names that Clang already has
// as a keyword, a target-independent builtin or a builtin of another target.
func (i *Inspector) FindForeignBuiltins(ctx context.Context, names []string) (map[string]diag.Location, error) {
	files, err := readSourceFiles(filepath.Join(i.dir, "clang", "include", "clang", "Basic"), `^(TokenKinds\.def|Builtins.*\.(def|td))$`)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f *sourceFile) bool { return strings.Contains(filepath.Base(f.file.Name), "NVPTX") })
	hasOnlyNVVMNames := !slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, nvvm.BuiltinPrefix) })
	spellings := make([]map[string][]string, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for index, table := range files {
		// A .td file that another one includes may not parse alone.
		isIncluded := filepath.Ext(table.file.Name) == ".td" && slices.ContainsFunc(files, func(other *sourceFile) bool {
			return strings.Contains(other.file.Text, filepath.Base(table.file.Name)+`"`)
		})
		if len(names) == 0 || isIncluded || hasOnlyNVVMNames && !strings.Contains(table.file.Text, "nvvm") {
			continue
		}
		group.Go(func() (err error) {
			spellings[index], err = i.readSpellings(ctx, table.file)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	found := map[string]diag.Location{}
	for index, table := range slices.Backward(spellings) {
		for _, name := range names {
			if locations, isDefined := table[name]; isDefined {
				found[name] = files[index].locateDefinition(name, locations)
			}
		}
	}
	return found, nil
}

// builtinNameRecord has the fields from which clang-tblgen derives a builtin's names.
type builtinNameRecord struct {
	recordHeader
	Spellings, Affixes                []string
	AsPrefix, AddBuiltinPrefixedAlias int
	RequiredNamePrefix                reference
}

// readSpellings maps each name that a table of builtins or keywords defines to TableGen's locations for it.
func (i *Inspector) readSpellings(ctx context.Context, table *diag.File) (map[string][]string, error) {
	spellings := map[string][]string{}
	if filepath.Ext(table.Name) == ".def" {
		for _, match := range regexp.MustCompile(`(?m)^[A-Z][A-Z0-9_]*\s*\(\s*"?(__\w+)`).FindAllStringSubmatch(table.Text, -1) {
			spellings[match[1]] = nil
		}
		return spellings, nil
	}
	r, err := dumpRecords(ctx, i.tools, "-I", filepath.Join(i.dir, "clang", "include"), "-I", filepath.Dir(table.Name), table.Name)
	if err != nil {
		return nil, err
	}
	for _, recordName := range r.instances["Builtin"] {
		record, prefix := decodeRecord[builtinNameRecord](r, recordName), ""
		if record.RequiredNamePrefix.Def != "" {
			prefix = decodeRecord[struct{ Spelling string }](r, record.RequiredNamePrefix.Def).Spelling
		}
		if record.Affixes == nil {
			record.Affixes = []string{""}
		}
		for _, spelling := range record.Spellings {
			for _, affix := range record.Affixes {
				name := spelling + affix
				if record.AsPrefix != 0 {
					name = affix + spelling
				}
				if spellings[prefix+name] = record.Locations; record.AddBuiltinPrefixedAlias != 0 {
					spellings["__builtin_"+name] = record.Locations
				}
			}
		}
	}
	return spellings, r.err
}
