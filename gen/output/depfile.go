package output

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"nvvmgen/gen/collections"
)

// Depfile states that targets depend on inputs, in the syntax that GNU Make,
// Ninja and CMake share.
type Depfile struct {
	path    string
	content []byte
	// aliases maps the name of a symbolic link to the input that it points to.
	aliases map[string]string
}

// NewDepfile returns the depfile to write at path. The inputs are made absolute,
// because CMake resolves a relative path against its build directory.
func NewDepfile(path string, targets, inputs []string) (*Depfile, error) {
	d := &Depfile{path: path, aliases: map[string]string{}}
	rule, emptyRules := strings.Join(collections.MapSlice(targets, escapeDepfilePath), " ")+":", ""
	if strings.Contains(rule, "=") && !isInNinjaOrCMakeBuildDirectory() {
		// Make parses a literal "=" in a target as an assignment, and the other tools
		// accept no escape for it. Ninja always reruns a rule whose target differs.
		rule = strings.ReplaceAll(rule, "=", "$(strip =)")
	}
	for _, input := range inputs {
		name, err := d.getPortableName(input)
		if err != nil {
			return nil, err
		}
		rule += " \\\n  " + escapeDepfilePath(name)
		// Without a rule for a deleted input, Make stops instead of rebuilding.
		emptyRules += escapeDepfilePath(name) + ":\n"
	}
	d.content = []byte(rule + "\n" + emptyRules)
	return d, nil
}

func isInNinjaOrCMakeBuildDirectory() bool {
	return slices.ContainsFunc([]string{"build.ninja", "CMakeFiles"}, func(name string) bool {
		_, err := os.Stat(name)
		return err == nil
	})
}

// escapeDepfilePath uses Make's escapes. Ninja has those of space, "#", "$" and ":".
func escapeDepfilePath(path string) string {
	volume := filepath.VolumeName(path)
	var escaped strings.Builder
	escaped.WriteString(filepath.ToSlash(volume))
	for _, c := range []byte(filepath.ToSlash(path[len(volume):])) {
		switch c {
		case ' ', '#', ':', '%', '*', '?':
			escaped.WriteByte('\\')
		case ';':
			// Make removes one level of escapes before it expands the line, and one after.
			escaped.WriteString(`\\\`)
		case '$':
			escaped.WriteByte('$')
		}
		escaped.WriteByte(c)
	}
	return escaped.String()
}

// isPortablePath reports whether Make and Ninja both read the escaped path as that path.
func isPortablePath(path string) bool {
	// Make reads "a(b)" as an archive member, and Ninja a final ":" as the end of the targets.
	return strings.TrimRight(path, "): ") == path && !strings.Contains(path, ": ") && !strings.ContainsFunc(filepath.ToSlash(path), func(r rune) bool {
		return unicode.IsControl(r) || strings.ContainsRune("\"%&'*;<=>?[\\^`|", r)
	})
}

func (d *Depfile) getAliasDirectory() string { return d.path + ".inputs" }

// getPortableName returns the absolute path of input if it is portable, and
// otherwise the path of a symbolic link, which every build tool follows.
func (d *Depfile) getPortableName(input string) (string, error) {
	absoluteInput, err := filepath.Abs(input)
	if err != nil || isPortablePath(absoluteInput) {
		return absoluteInput, err
	}
	name := hashString(absoluteInput)
	d.aliases[name] = absoluteInput
	alias, err := filepath.Abs(filepath.Join(d.getAliasDirectory(), name))
	if err != nil || isPortablePath(alias) {
		return alias, err
	}
	workingDirectory, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if alias, err = filepath.Rel(workingDirectory, alias); err != nil || !isPortablePath(alias) {
		return "", fmt.Errorf("a depfile can name neither %q nor a link to it in %q; choose a --depfile path without special characters", input, d.getAliasDirectory())
	}
	return alias, nil
}

// PlanChanges returns the change that writes the depfile, if it is stale. Ninja allows
// no comment in a depfile, so a generated one is identified by one of targetNames.
func (d *Depfile) PlanChanges(targetNames ...string) ([]Change, error) {
	changes, err := PlanFile(d.path, d.content)
	if err != nil || len(changes) == 0 || len(changes[0].Old) == 0 {
		return changes, err
	}
	// A makefile can start with the same rule, but it has a recipe.
	firstLine, rest, _ := strings.Cut(string(changes[0].Old), "\n")
	if strings.Contains("\n"+rest, "\n\t") || !slices.ContainsFunc(targetNames, func(name string) bool {
		return strings.Contains(firstLine, "/"+name+" ") || strings.Contains(firstLine, "/"+name+":")
	}) {
		return nil, fmt.Errorf("%s is not a depfile that nvvmgen wrote, so it is not overwritten", d.path)
	}
	return changes, nil
}

// UpdateAliases creates the symbolic links that the depfile names, and removes unused ones.
func (d *Depfile) UpdateAliases() error {
	directory, missing := d.getAliasDirectory(), maps.Clone(d.aliases)
	entries, _ := os.ReadDir(directory)
	var errs []error
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		if target, err := os.Readlink(path); err == nil && hashString(target) == entry.Name() && missing[entry.Name()] == "" {
			errs = append(errs, os.Remove(path))
			removeEmptyDirectories(filepath.Dir(directory), directory)
		}
		delete(missing, entry.Name())
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		errs = append(errs, os.MkdirAll(directory, 0o777), os.Symlink(missing[name], filepath.Join(directory, name)))
	}
	return errors.Join(errs...)
}
