package toolchain

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Overlay is a temporary include directory that shadows the intrinsics of every
// other target with empty files, which makes TableGen about four times faster and smaller.
type Overlay struct {
	Dir string
	// baseDirectory contains llvm/IR/Intrinsics.td, and is searched after Dir.
	baseDirectory string
}

// NewOverlay returns an overlay of includeDirectory in which hiddenIncludes are
// empty too. The caller must close it.
func NewOverlay(includeDirectory string, hiddenIncludes ...string) (*Overlay, error) {
	entries, err := os.ReadDir(filepath.Join(includeDirectory, "llvm", "IR"))
	if err != nil {
		return nil, err
	}
	var otherTargets []string
	for _, entry := range entries {
		name := entry.Name()
		// A fork may split its NVVM intrinsics over several files.
		isNVVM := strings.Contains(name, "NVVM") || strings.Contains(name, "NVPTX")
		if isTargetFile, _ := filepath.Match("Intrinsics?*.td", name); isTargetFile && !isNVVM {
			otherTargets = append(otherTargets, "llvm/IR/"+name)
		}
	}
	dir, err := os.MkdirTemp("", "nvvmgen-")
	if err != nil {
		return nil, err
	}
	o := &Overlay{dir, includeDirectory}
	for _, name := range append(otherTargets, hiddenIncludes...) {
		if err := o.WriteFile(name, nil); err != nil {
			return nil, errors.Join(err, o.Close())
		}
	}
	return o, nil
}

// WriteFile makes an include of name resolve to content.
func (o *Overlay) WriteFile(name string, content []byte) error {
	path := filepath.Join(o.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}

// BuildIncludeArgs returns the -I flags for the overlay, its base directory and extraDirectories.
func (o *Overlay) BuildIncludeArgs(extraDirectories ...string) []string {
	args := []string{"-I", o.Dir, "-I", o.baseDirectory}
	for _, directory := range extraDirectories {
		args = append(args, "-I", directory)
	}
	return args
}

// Close removes the overlay.
func (o *Overlay) Close() error { return os.RemoveAll(o.Dir) }
