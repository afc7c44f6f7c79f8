package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"nvvmgen/gen/specfile"
)

// fileSet collects spec files without duplicates.
type fileSet struct {
	files []specfile.File
	// names are the base names of the arguments, and paths are the files read from disk.
	names, paths []string
	// locations are the values of Source.Locations.
	locations []string
	seen      map[string]bool
}

// markSeen reports whether this is the first call with identity.
func (s *fileSet) markSeen(identity string) bool {
	isNew := !s.seen[identity]
	s.seen[identity] = true
	return isNew
}

// isSpecFile reports whether a path within a directory is a spec file. Hidden names
// are not, since editors use them for locks and backups.
func isSpecFile(name string) bool {
	return strings.EqualFold(path.Ext(name), ".toml") && !strings.Contains("/"+name, "/.")
}

func (s *fileSet) addPath(name string) error {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no spec file or directory %q; name one, or create one with \"nvvmgen init\"", name)
	}
	if err != nil {
		return err
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	s.locations = append(s.locations, absolute)
	recordPath := func(file string) string {
		s.paths = append(s.paths, file)
		return file
	}
	if info.IsDir() {
		return s.addDirectory(os.DirFS(name), filepath.Base(absolute), func(file string) string { return recordPath(filepath.Join(name, file)) })
	}
	s.names = append(s.names, filepath.Base(absolute))
	return s.addFile(os.DirFS(filepath.Dir(name)), filepath.Base(name), recordPath(name))
}

// addDirectory reads a directory's spec files. visitPath is called for each file and
// directory within it, and returns its name in diagnostics.
func (s *fileSet) addDirectory(directory fs.FS, name string, visitPath func(string) string) error {
	s.names = append(s.names, name)
	found := false
	err := fs.WalkDir(directory, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", visitPath(file), err)
		case entry.IsDir() && file != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir():
			visitPath(file)
		case isSpecFile(file):
			found = true
			return s.addFile(directory, file, visitPath(file))
		}
		return nil
	})
	if err == nil && !found {
		return fmt.Errorf("%s has no .toml file", visitPath("."))
	}
	return err
}

func (s *fileSet) addFile(directory fs.FS, name, displayName string) error {
	identity, err := filepath.Abs(displayName)
	if err != nil || !s.markSeen(identity) {
		return err
	}
	f, err := directory.Open(name)
	if err != nil {
		return fmt.Errorf("%s: %w", displayName, err)
	}
	defer f.Close()
	// One byte past the limit is enough for the loader to reject the file.
	data, err := io.ReadAll(io.LimitReader(f, specfile.MaxFileBytes+1))
	if err != nil {
		return fmt.Errorf("%s: %w", displayName, err)
	}
	s.files = append(s.files, specfile.File{Name: displayName, Data: data})
	return nil
}
