package ptxas

import (
	"context"
	"slices"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/ptx"
)

// SweepResult holds the subtargets on which ptxas accepts a kernel.
type SweepResult struct {
	Subtargets ptx.SubtargetSet
	// Crash describes a crash of ptxas on CrashSubtarget, which leaves Subtargets incomplete.
	Crash          *Result
	CrashSubtarget ptx.Subtarget
}

// SweepKernels returns, for each kernel, the subtargets on which ptxas accepts it.
// It assumes that the accepted versions of each target are contiguous.
func (a *Assembler) SweepKernels(ctx context.Context, kernels []Kernel, depth Depth) ([]SweepResult, error) {
	subtargetsByTarget := collections.GroupByKey(slices.Collect(a.Subtargets.ScanSubtargets()), func(s ptx.Subtarget) ptx.Target { return s.Target })
	var searches []*versionSearch
	for i := range kernels {
		for _, subtargets := range subtargetsByTarget {
			searches = append(searches, &versionSearch{kernel: i, subtargets: subtargets, tried: map[int]bool{}})
		}
	}
	results := make([]SweepResult, len(kernels))
	for {
		var jobs []Job
		var activeSearches []*versionSearch
		var indexes []int
		for _, s := range searches {
			if index, hasNext := s.selectNextIndex(); hasNext && results[s.kernel].Crash == nil {
				jobs, activeSearches, indexes = append(jobs, Job{kernels[s.kernel], s.subtargets[index]}), append(activeSearches, s), append(indexes, index)
			}
		}
		if len(jobs) == 0 {
			break
		}
		jobResults, err := a.AssembleJobs(ctx, jobs, depth)
		if err != nil {
			return nil, err
		}
		for i, s := range activeSearches {
			s.recordResult(indexes[i], jobResults[i])
			if result := &results[s.kernel]; jobResults[i].Crashed && result.Crash == nil {
				result.Crash, result.CrashSubtarget = &jobResults[i], jobs[i].Subtarget
			}
		}
	}
	for _, s := range searches {
		for index := s.first; s.found && index <= s.last; index++ {
			results[s.kernel].Subtargets.AddSubtarget(s.subtargets[index])
		}
	}
	return results, nil
}

// versionSearch finds the range of a target's versions that accept a kernel, by binary search.
type versionSearch struct {
	kernel     int
	subtargets []ptx.Subtarget
	tried      map[int]bool
	// first and last are the lowest and highest accepted indexes of subtargets, if found is set.
	found       bool
	first, last int
	// requiredVersion is the minimum version that a diagnostic has named.
	requiredVersion ptx.Version
}

func (s *versionSearch) recordResult(index int, result Result) {
	s.tried[index], s.requiredVersion = true, max(s.requiredVersion, result.getRequiredVersion())
	switch {
	case result.IsAccepted() && s.found:
		s.first, s.last = min(s.first, index), max(s.last, index)
	case result.IsAccepted():
		s.found, s.first, s.last = true, index, index
	}
}

// selectNextIndex returns the index to assemble: both ends, and then the middle of the untried
// indexes adjacent to the accepted range.
func (s *versionSearch) selectNextIndex() (index int, hasNext bool) {
	lowest := slices.IndexFunc(s.subtargets, func(p ptx.Subtarget) bool { return p.PTX >= s.requiredVersion })
	switch highest := len(s.subtargets) - 1; {
	case lowest < 0:
		return 0, false
	case !s.tried[lowest] && (!s.found || lowest < s.first):
		return lowest, true
	case !s.tried[highest]:
		return highest, true
	case !s.found:
		return 0, false
	}
	below := s.first
	for below > lowest && !s.tried[below-1] {
		below--
	}
	if below < s.first {
		return (below + s.first - 1) / 2, true
	}
	above := s.last
	for above+1 < len(s.subtargets) && !s.tried[above+1] {
		above++
	}
	return (s.last + 1 + above) / 2, above > s.last
}
