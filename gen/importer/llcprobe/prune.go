package llcprobe

import (
	"context"

	"nvvmgen/gen/collections"
)

// probePruner chooses the probes to compile for one target. Each rejection costs a
// process, so not every probe can be compiled. Gates correlate with features, so each
// feature is tested, and one that alone explains a rejection prunes every other probe
// that has it. A pruned probe has no result, which is not a rejection.
type probePruner struct {
	// supported holds the features of the probes that llc selected.
	supported map[feature]bool
	rejected  []*probe
}

// compileWithPruning compiles the probes that llc may select, and returns those that it selects.
func (r *prober) compileWithPruning(ctx context.Context, target compileTarget, probes []*probe) (selected []*probe, err error) {
	pruner := probePruner{supported: map[feature]bool{}}
	for batch, deferred := pruner.partitionProbes(probes); len(batch) > 0; batch, deferred = pruner.partitionProbes(deferred) {
		if err := r.compileProbes(ctx, target, batch); err != nil {
			return nil, err
		}
		for _, p := range batch {
			if !p.isLastRunSelected {
				pruner.rejected = append(pruner.rejected, p)
				continue
			}
			selected = append(selected, p)
			addFeatures(pruner.supported, p.features)
		}
	}
	return selected, nil
}

func (s *probePruner) listUnprovenFeatures(p *probe) []feature {
	return collections.FilterSlice(p.features, func(f feature) bool { return !s.supported[f] })
}

// classifyFeatures returns the features that alone explain a rejection, and those
// of the rejections that no such feature explains.
func (s *probePruner) classifyFeatures() (unsupported, candidates map[feature]bool) {
	unsupported, candidates = map[feature]bool{}, map[feature]bool{}
	unproven := collections.MapSlice(s.rejected, s.listUnprovenFeatures)
	for _, features := range unproven {
		if len(features) == 1 {
			unsupported[features[0]] = true
		}
	}
	for _, features := range unproven {
		if countFeatures(unsupported, features) == 0 {
			addFeatures(candidates, features)
		}
	}
	return unsupported, candidates
}

// partitionProbes returns the probes to compile next, and the others.
func (s *probePruner) partitionProbes(probes []*probe) (batch, deferred []*probe) {
	unsupported, covered := s.classifyFeatures()
	unproven := collections.MapSlice(probes, s.listUnprovenFeatures)
	isChosen := make([]bool, len(probes))
	// A probe with one unproven feature decides that feature, whatever the result.
	pending := map[feature]bool{}
	for i, features := range unproven {
		if len(features) == 1 && !unsupported[features[0]] && !pending[features[0]] {
			isChosen[i], pending[features[0]], covered[features[0]] = true, true, true
		}
	}
	// Greedy set cover: the probes with the most uncovered features come first.
	for minimumCount := 5; minimumCount > 0; minimumCount-- {
		for i, features := range unproven {
			if len(features)-countFeatures(covered, features) >= minimumCount && countFeatures(unsupported, features)+countFeatures(pending, features) == 0 {
				isChosen[i] = true
				addFeatures(covered, features)
			}
		}
	}
	for i, p := range probes {
		if isChosen[i] || len(unproven[i]) == 0 {
			batch = append(batch, p)
		} else {
			deferred = append(deferred, p)
		}
	}
	return batch, deferred
}

func addFeatures(set map[feature]bool, features []feature) {
	for _, f := range features {
		set[f] = true
	}
}

func countFeatures(set map[feature]bool, features []feature) (count int) {
	for _, f := range features {
		if set[f] {
			count++
		}
	}
	return count
}
