package source

import (
	"path/filepath"

	"nvvmgen/gen/collections"
)

// BuiltinLocation is the location of the embedded catalogue.
const BuiltinLocation = "builtin:"

// MakeLocationsRelative returns locations as a manifest in directory stores them.
func MakeLocationsRelative(directory string, locations []string) []string {
	return collections.MapSlice(locations, func(location string) string {
		// Rel fails for BuiltinLocation and for a path on another volume.
		if relative, err := filepath.Rel(resolveDirectory(directory), location); err == nil {
			location = relative
		}
		return filepath.ToSlash(location)
	})
}

// ResolveLocations is the inverse of MakeLocationsRelative.
func ResolveLocations(directory string, locations []string) []string {
	return collections.MapSlice(locations, func(location string) string {
		if location == BuiltinLocation || filepath.IsAbs(location) {
			return location
		}
		return filepath.Join(resolveDirectory(directory), location)
	})
}

// resolveDirectory returns the absolute path of directory, without symbolic links
// in the part that exists.
func resolveDirectory(directory string) string {
	absolute, _ := filepath.Abs(directory)
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		return resolved
	}
	return resolveParentDirectory(absolute)
}

// resolveParentDirectory keeps the last element of location, because a spec that
// is a symbolic link stays the same spec when the link's target changes.
func resolveParentDirectory(location string) string {
	if !filepath.IsAbs(location) || location == filepath.Dir(location) {
		return location
	}
	return filepath.Join(resolveDirectory(filepath.Dir(location)), filepath.Base(location))
}
