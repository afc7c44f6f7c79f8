package ptxas

import (
	"context"
	"fmt"
	"slices"
)

// controlInstructions are each invalid on the oldest subtarget: one on every
// subtarget, and one because of its gate.
var controlInstructions = []string{"not_an_instruction;", "cp.async.commit_group;"}

// RunControls returns an error unless ptxas rejects each of controlInstructions
// with a diagnostic on its line.
func (a *Assembler) RunControls(ctx context.Context) error {
	oldest, _ := a.Subtargets.GetOldest()
	return a.pool.RunJobs(ctx, len(controlInstructions), func(ctx context.Context, i int) error {
		result, startLines, err := a.runModule(ctx, module{subtarget: oldest}, Kernel{Body: controlInstructions[i]})
		switch {
		case err != nil:
			return err
		case hasCrashed(result):
			return fmt.Errorf("%s %s on `%s` for %s", a.tool.Path, describeFailure(result), controlInstructions[i], oldest)
		case result.ExitCode == 0 || !slices.ContainsFunc(parseDiagnostics(result.Stderr), func(d diagnostic) bool { return d.line == startLines[0] }):
			return fmt.Errorf("%s did not reject `%s` for %s (exit status %d, expected a nonzero status and an error on line %d)",
				a.tool.Path, controlInstructions[i], oldest, result.ExitCode, startLines[0])
		}
		return nil
	})
}
