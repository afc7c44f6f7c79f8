package importer

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
)

// sourceFile is one of LLVM's files, in which diagnostics are located.
type sourceFile struct {
	file *diag.File
	// getIdentifierLines returns the line on which each identifier first appears.
	getIdentifierLines func() map[string]int
}

func readSourceFile(path string) (*sourceFile, error) {
	content, err := os.ReadFile(path)
	file := &diag.File{Name: path, Text: string(content)}
	return &sourceFile{file, sync.OnceValue(func() map[string]int { return indexIdentifiers(file.Text) })}, err
}

func indexIdentifiers(content string) map[string]int {
	lineNumbers, lineNumber := map[string]int{}, 0
	for line := range strings.Lines(content) {
		lineNumber++
		line, _, _ = strings.Cut(line, "//")
		for identifier := range strings.FieldsFuncSeq(line, func(r rune) bool { return r > 127 || !diag.IsWordByte(byte(r)) }) {
			if lineNumbers[identifier] == 0 {
				lineNumbers[identifier] = lineNumber
			}
		}
	}
	return lineNumbers
}

// findRecordLocation returns the line that TableGen gives for a record, if it is in this file.
func (f *sourceFile) findRecordLocation(locations []string) (diag.Location, bool) {
	for _, location := range locations {
		if lineNumber, ok := strings.CutPrefix(location, filepath.Base(f.file.Name)+":"); ok {
			line, _ := strconv.Atoi(lineNumber)
			return diag.Location{File: f.file, Line: line}, true
		}
	}
	return diag.Location{}, false
}

// locateDefinition returns where a name is defined. With no location from TableGen, that
// is the first line with the name, or with the longest prefix from which a foreach
// could have concatenated it.
func (f *sourceFile) locateDefinition(name string, locations []string) diag.Location {
	if location, ok := f.findRecordLocation(locations); ok {
		return location
	}
	lineNumbers := f.getIdentifierLines()
	line := lineNumbers[name]
	for end := len(name); line == 0 && end > 0; end-- {
		line = lineNumbers[name[:end]]
	}
	return diag.Location{File: f.file, Line: max(line, 1)}
}

// newOrigin returns the origin of a definition that has a single location.
func (f *sourceFile) newOrigin(name string, locations []string) *nvvm.Origin {
	return &nvvm.Origin{LocateItem: func(string, int) diag.Location { return f.locateDefinition(name, locations) }}
}

// readSourceFiles reads the files in dir whose names match namePattern, a regular expression.
func readSourceFiles(dir, namePattern string) ([]*sourceFile, error) {
	entries, err := os.ReadDir(dir)
	pattern := regexp.MustCompile(namePattern)
	var files []*sourceFile
	for _, entry := range entries {
		if pattern.MatchString(entry.Name()) {
			f, err := readSourceFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			files = append(files, f)
		}
	}
	return files, err
}
