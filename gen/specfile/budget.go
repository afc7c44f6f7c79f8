package specfile

import (
	"cmp"
	"slices"
	"sync/atomic"

	"nvvmgen/gen/diag"
)

// budget counts the memory and the evaluation steps of one release's expansion. A spec can meet each of the
// other limits while their product is huge.
type budget struct{ bytes, steps atomic.Int64 }

func (b *budget) isExceeded() bool {
	return b.bytes.Load() > maxExpandedBytes || b.steps.Load() > maxSteps
}

// resourceUsage is one family's part of the budget.
type resourceUsage struct {
	bytes, steps int
	// pendingSteps are not yet added to the budget. Batching avoids contention between processors.
	pendingSteps int
	errorCount   int
}

// addBytes counts memory that the expansion retains.
func (f *family) addBytes(bytes int) {
	f.usage.bytes += bytes
	f.spec.budget.bytes.Add(int64(bytes))
}

// addSteps counts work. One step costs about as much as evaluating one term.
func (f *family) addSteps(steps int) {
	if f.usage.pendingSteps += steps; f.usage.pendingSteps > 1<<14 {
		f.flushSteps()
	}
}

func (f *family) flushSteps() {
	f.spec.budget.steps.Add(int64(f.usage.pendingSteps))
	f.usage.steps, f.usage.pendingSteps = f.usage.steps+f.usage.pendingSteps, 0
}

// isAborted reports whether the family has exceeded the error limit or the spec its budget.
func (f *family) isAborted() bool {
	return f.usage.errorCount > maxErrors || f.spec.budget.isExceeded()
}

// reportOverflow reports an exceeded budget at the family that used the most.
func (s *Spec) reportOverflow() {
	getUsage := func(f *family) int { return f.usage.steps }
	err := diag.NewSpecError("", "expanding the spec takes more than the limit of %d million steps, and this family uses the most; "+
		"reduce its variants, forms or conditions", maxSteps/1_000_000)
	if s.budget.bytes.Load() > maxExpandedBytes {
		getUsage = func(f *family) int { return f.usage.bytes }
		err = diag.NewSpecError("", "the spec expands to more than the limit of %d MiB, and this family uses the most; "+
			"reduce its variants, forms or operands", maxExpandedBytes>>20)
	}
	f := slices.MaxFunc(s.families, func(a, b *family) int { return cmp.Compare(getUsage(a), getUsage(b)) })
	f.reportFamilyError(f.key, err.WithRule(ruleLimit))
}
