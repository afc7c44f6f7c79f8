package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"nvvmgen/gen/backend"
	"nvvmgen/gen/collections"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/output"
)

// Plan is an update of an installation.
type Plan struct {
	// Changes are ordered so that no prefix leaves an include without its file.
	// They omit the manifest.
	Changes []output.Change
	// manifest is nil if the plan removes the installation.
	manifest *manifest
}

// PlanChanges returns the plan that installs c as include files, or that removes
// the installation if c is empty.
func (t *Tree) PlanChanges(c *nvvm.Catalogue) (*Plan, error) {
	artifacts, err := t.generateArtifacts(c, false)
	if err != nil {
		return nil, err
	}
	plan, files := &Plan{}, output.Files{}
	if len(c.Families) > 0 {
		plan.manifest = t.newManifest(c, artifacts)
	}
	var edits []output.Change
	for _, group := range groupByIncludingFile(artifacts) {
		old, text, name := "", "", group[0].Installation.IncludingFile
		if name != "" {
			if old, err = t.readIncludingFile(group); err != nil {
				return nil, err
			}
			if text, err = t.editIncludingFile(group, old, plan.manifest != nil); err != nil {
				return nil, err
			}
		}
		if text != old {
			edits = append(edits, output.Change{Path: filepath.Join(t.Dir, name), State: output.Changed, Old: []byte(old), New: []byte(text)})
		}
		for _, artifact := range group {
			if plan.manifest != nil && artifact.Content != nil {
				files[artifact.Installation.Path] = []byte(convertLineEndings(string(artifact.Content), old))
			}
		}
	}
	changes, err := output.PlanChanges(t.Dir, files, t.findFiles(t.listInstallationPatterns(t.installationName)...))
	isRemoval := func(change output.Change) bool { return change.State == output.Orphaned }
	removals := collections.FilterSlice(changes, isRemoval)
	plan.Changes = slices.Concat(preserveLineEndings(slices.DeleteFunc(changes, isRemoval)), edits, removals)
	return plan, err
}

func groupByIncludingFile(artifacts []backend.Artifact) [][]backend.Artifact {
	return collections.GroupByKey(artifacts, func(artifact backend.Artifact) string { return artifact.Installation.IncludingFile })
}

// readIncludingFile returns the text of the file that includes the artifacts of
// group. The file need not exist if none of them has content.
func (t *Tree) readIncludingFile(group []backend.Artifact) (string, error) {
	name := group[0].Installation.IncludingFile
	index := slices.IndexFunc(group, func(artifact backend.Artifact) bool { return artifact.Content != nil })
	if index < 0 {
		return t.readOptionalFile(name)
	}
	text, err := t.readFile(name)
	if err != nil {
		err = fmt.Errorf("cannot add %s to the checkout: %w", path.Base(group[index].Path), err)
	}
	return text, err
}

// editIncludingFile returns text with the installation's links and the includes of
// group if isInstalled, and otherwise without them.
func (t *Tree) editIncludingFile(group []backend.Artifact, text string, isInstalled bool) (_ string, err error) {
	if group[0].Installation.IncludingFile == nvvm.IntrinsicsPath {
		if text = t.removeLinks(text); isInstalled {
			text, err = udiff.Apply(text, t.listLinkEdits(text, false))
		}
	}
	for _, artifact := range group {
		if !isInstalled || artifact.Content == nil {
			text = removeInclude(artifact.Installation, text)
		} else if err == nil {
			text, err = addInclude(artifact.Installation, text)
		}
	}
	return text, err
}

// preserveLineEndings gives each changed file its old line endings, which git may
// have converted, and returns the changes that still have an effect.
func preserveLineEndings(changes []output.Change) (effective []output.Change) {
	for _, change := range changes {
		if change.State == output.Changed {
			change.New = []byte(convertLineEndings(strings.ReplaceAll(string(change.New), "\r\n", "\n"), string(change.Old)))
		}
		if change.State != output.Changed || !bytes.Equal(change.New, change.Old) {
			effective = append(effective, change)
		}
	}
	return effective
}

// CommitPlan commits plan and its manifest, after removing the temporary files of
// any killed run. The caller has held the lock on the checkout since before OpenTree.
func (t *Tree) CommitPlan(ctx context.Context, plan *Plan) error {
	manifestChanges, err := t.planManifest(plan.manifest)
	if err != nil {
		return err
	}
	// No prefix of the changes leaves a generated file without the manifest.
	changes := slices.Concat(manifestChanges, plan.Changes)
	if plan.manifest == nil {
		changes = slices.Concat(plan.Changes, manifestChanges)
	}
	var directories []string
	for _, include := range t.includes {
		// A temporary file is in the directory of a symbolic link's target.
		target, err := filepath.EvalSymlinks(filepath.Join(t.Dir, include.IncludingFile))
		if err == nil {
			directories = append(directories, filepath.Dir(target))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, name := range t.findFiles(collections.MapSlice(t.listInstallationPatterns("*"), path.Dir)...) {
		if info, err := os.Stat(filepath.Join(t.Dir, name)); err == nil && info.IsDir() {
			directories = append(directories, filepath.Join(t.Dir, name))
		}
	}
	if err := output.RemoveTemporaryFiles(t.Dir, directories...); err != nil {
		return err
	}
	return output.CommitChanges(ctx, t.Dir, changes)
}

// NeedsCMakeRerun reports whether the plan adds or removes a TableGen file. With
// any generator but Ninja, CMake lists those files only when it is run.
func (p *Plan) NeedsCMakeRerun() bool {
	return slices.ContainsFunc(p.Changes, func(c output.Change) bool { return path.Ext(c.Path) == ".td" && c.State != output.Changed })
}
