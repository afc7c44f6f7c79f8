// Package llcprobe infers the assembly and gates of intrinsics by compiling calls
// to them (probes) with an installed llc, which comes without its backend's source.
package llcprobe

import (
	"context"
	"fmt"
	"slices"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/llvmir"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
	"nvvmgen/gen/toolchain"
)

// Options adjusts ProbeIntrinsics.
type Options struct {
	// GatedBuiltinsOnly limits the search for gates to the oldest subtarget, and to
	// the intrinsics whose builtin has a gate.
	GatedBuiltinsOnly bool
	// Progress, if set, is called after each subtarget.
	Progress func(done, total int)
}

type probedIntrinsic struct {
	*nvvm.Intrinsic
	probes []*probe
}

func (in *probedIntrinsic) isSelected() bool {
	return slices.ContainsFunc(in.probes, (*probe).isSelected)
}

// prober holds the state of one call of ProbeIntrinsics.
type prober struct {
	probeBuilder
	llc        toolchain.Tool
	pool       toolchain.Pool
	intrinsics []*probedIntrinsic
	// maximalSubtargets together support every instruction.
	maximalSubtargets []ptx.Subtarget
	reportProgress    func()
}

// ProbeIntrinsics sets the forms and gates of the catalogue's intrinsics from the output of l's llc.
func ProbeIntrinsics(ctx context.Context, l *toolchain.LLVM, c *nvvm.Catalogue, opts Options) error {
	llc, err := l.FindTool("llc")
	if err != nil {
		return err
	}
	r := &prober{llc: llc, release: l.Release, maximalSubtargets: listMaximalSubtargets(l.Release)}
	newest, descending, doneCount := r.maximalSubtargets[0], listDescendingSubtargets(l.Release), 0
	if opts.GatedBuiltinsOnly {
		descending = descending[len(descending)-1:]
	}
	r.reportProgress = func() {
		if doneCount++; opts.Progress != nil {
			opts.Progress(doneCount, 2*len(r.maximalSubtargets)+len(descending))
		}
	}
	// An llc without the NVPTX target would otherwise appear to reject every probe.
	if _, err := llc.CaptureOutput(ctx, nil, llvmir.BuildLlcArgs(newest, nvvm.Pointer64)...); err != nil {
		return fmt.Errorf("%s cannot compile for %s: %w", llc.Path, newest, err)
	}
	for _, in := range c.ListIntrinsics() {
		r.intrinsics = append(r.intrinsics, &probedIntrinsic{in, r.buildProbes(in, nil)})
	}
	if err := r.findAssembly(ctx); err != nil {
		return err
	}
	if err := r.retryPrunedProbes(ctx); err != nil {
		return err
	}
	builtins := c.BuildIndex().Builtins
	selected := r.collectProbes(func(in *probedIntrinsic) []*probe {
		if b := builtins[in.ClangBuiltin]; opts.GatedBuiltinsOnly && (b == nil || b.Gate == ptx.UnconditionalGate) {
			return nil
		}
		return collections.FilterSlice(in.probes, (*probe).isSelected)
	})
	if err := r.findMinimumSubtargets(ctx, selected, descending); err != nil {
		return err
	}
	for _, in := range r.intrinsics {
		in.inferForms(newest, descending[len(descending)-1])
	}
	return r.markUnselectableIntrinsics(ctx)
}

// listMaximalSubtargets returns each 'a' target, and a target from before the first
// withdrawals, at their newest versions. Those with the most features come first.
func listMaximalSubtargets(r *nvvm.Release) []ptx.Subtarget {
	const smBeforeWithdrawals = 62
	var subtargets []ptx.Subtarget
	addTarget := func(t ptx.Target) {
		newest, ok := r.Subtargets.FilterSubtargets(func(s ptx.Subtarget) bool { return s.Target == t }).GetNewest()
		if ok && !slices.Contains(subtargets, newest) {
			subtargets = append(subtargets, newest)
		}
	}
	addTarget(ptx.Target{SM: 100, Suffix: 'a'})
	addTarget(ptx.Target{SM: 120, Suffix: 'a'})
	if len(subtargets) == 0 {
		newest, _ := r.Subtargets.GetNewest()
		addTarget(newest.Target)
	}
	addTarget(ptx.Target{SM: smBeforeWithdrawals})
	for _, minimum := range r.Subtargets.ListMinimumVersions() {
		if minimum.Target.Suffix == 'a' {
			addTarget(minimum.Target)
		}
	}
	return subtargets
}

// listDescendingSubtargets returns subtargets from the newest target without a suffix
// to the oldest. Each lowers either the target or the version of the one before.
func listDescendingSubtargets(r *nvvm.Release) []ptx.Subtarget {
	var subtargets []ptx.Subtarget
	version := r.Backend.MaxPTX
	for _, minimum := range slices.Backward(r.Subtargets.ListMinimumVersions()) {
		if minimum.Target.Suffix != 0 || minimum.PTX > version {
			continue
		}
		if intermediate := (ptx.Subtarget{Target: minimum.Target, PTX: version}); intermediate != minimum && r.Subtargets.HasSubtarget(intermediate) {
			subtargets = append(subtargets, intermediate)
		}
		subtargets, version = append(subtargets, minimum), minimum.PTX
	}
	return subtargets
}

// collectProbes concatenates the result of listProbes for each intrinsic.
func (r *prober) collectProbes(listProbes func(*probedIntrinsic) []*probe) []*probe {
	return slices.Concat(collections.MapSlice(r.intrinsics, listProbes)...)
}

// findAssembly searches the maximal subtargets for one on which llc selects each intrinsic.
func (r *prober) findAssembly(ctx context.Context) error {
	for i, subtarget := range r.maximalSubtargets {
		if err := r.probeUnselected(ctx, subtarget, func(in *probedIntrinsic) []*probe { return in.probes }); err != nil {
			return err
		}
		// Some immediates have one legal value, which no record declares.
		for _, guess := range []int64{128, 0} {
			err := r.probeUnselected(ctx, subtarget, func(in *probedIntrinsic) (added []*probe) {
				if i == 0 && slices.ContainsFunc(in.Args, isUnboundedImmediate) {
					added = r.buildProbes(in.Intrinsic, &guess)
					in.probes = append(in.probes, added...)
				}
				return added
			})
			if err != nil {
				return err
			}
		}
		r.reportProgress()
	}
	return nil
}

func isUnboundedImmediate(o nvvm.Operand) bool {
	return o.ImmArgDomain != nil && !o.ImmArgDomain.IsBounded() && o.Type != nvvm.I1
}

// probeUnselected compiles the result of listProbes for each intrinsic that llc has
// not selected yet, with 64-bit and then 32-bit addressing.
func (r *prober) probeUnselected(ctx context.Context, subtarget ptx.Subtarget, listProbes func(*probedIntrinsic) []*probe) error {
	selected, err := r.compileWithPruning(ctx, compileTarget{subtarget, nvvm.Pointer64}, r.collectProbes(func(in *probedIntrinsic) []*probe {
		if in.isSelected() {
			return nil
		}
		return listProbes(in)
	}))
	if err != nil {
		return err
	}
	_, err = r.compileWithPruning(ctx, compileTarget{subtarget, nvvm.Pointer32}, collections.FilterSlice(selected, func(p *probe) bool {
		return slices.ContainsFunc(p.call.Args, func(o nvvm.Operand) bool { return o.Type.IsPointer() })
	}))
	return err
}

// listRequiredProbes returns the pruned probes whose result on subtarget is still required.
// For an unselected intrinsic that is the first, since only rejections prove the gate
// "never". Otherwise it is each with the same pointer types as the first selected probe.
func (in *probedIntrinsic) listRequiredProbes(subtarget ptx.Subtarget) []*probe {
	isPruned := func(p *probe) bool { return !p.isSelected() && !p.rejectedSubtargets.HasSubtarget(subtarget) }
	i := slices.IndexFunc(in.probes, (*probe).isSelected)
	switch {
	case i < 0:
		return collections.FilterSlice(in.probes[:min(1, len(in.probes))], isPruned)
	case !in.probes[i].observations[0].subtargets.HasSubtarget(subtarget) || !in.IsOverloaded():
		return nil
	}
	listPointers := func(p *probe) []nvvm.Type { return collections.FilterSlice(p.call.Form.Types, nvvm.Type.IsPointer) }
	return collections.FilterSlice(in.probes, func(p *probe) bool { return isPruned(p) && slices.Equal(listPointers(p), listPointers(in.probes[i])) })
}

// retryPrunedProbes compiles the required probes on each maximal subtarget, without pruning.
func (r *prober) retryPrunedProbes(ctx context.Context) error {
	for _, subtarget := range r.maximalSubtargets {
		probes := r.collectProbes(func(in *probedIntrinsic) []*probe { return in.listRequiredProbes(subtarget) })
		if err := r.compileProbes(ctx, compileTarget{subtarget, nvvm.Pointer64}, probes); err != nil {
			return err
		}
		r.reportProgress()
	}
	return nil
}

// findMinimumSubtargets compiles each probe for each of descending, and stops at its first rejection.
func (r *prober) findMinimumSubtargets(ctx context.Context, probes []*probe, descending []ptx.Subtarget) error {
	for _, subtarget := range descending {
		isEligible := func(p *probe) bool { return p.lowest.Target.SM >= subtarget.Target.SM && p.lowest.PTX >= subtarget.PTX }
		if _, err := r.compileWithPruning(ctx, compileTarget{subtarget, nvvm.Pointer64}, collections.FilterSlice(probes, isEligible)); err != nil {
			return err
		}
		probes = slices.DeleteFunc(probes, func(p *probe) bool { return isEligible(p) && p.lowest != subtarget })
		r.reportProgress()
	}
	return nil
}

// markUnselectableIntrinsics gives the gate "never" to each intrinsic with a single
// probe that every maximal subtarget rejects. A pattern may require an immediate that
// is not declared ImmArg, so a call with literal arguments must be rejected too.
func (r *prober) markUnselectableIntrinsics(ctx context.Context) error {
	var probes []*probe
	for _, in := range r.intrinsics {
		hasImmediate := slices.ContainsFunc(in.Args, func(o nvvm.Operand) bool { return o.ImmArgDomain != nil })
		if len(in.probes) != 1 || in.isSelected() || in.probes[0].hasCrashed || hasImmediate {
			continue
		}
		in.Gate = ptx.Gate{}
		call := in.probes[0].call.Call
		for i := len(call.Ret); i < call.CountOperands(); i++ {
			if call.GetOperandType(i).IsInteger() {
				call.Literals = append(call.Literals, i)
			}
		}
		if call.Literals != nil {
			probes = append(probes, r.buildProbe(call))
		}
	}
	err := r.compileProbes(ctx, compileTarget{r.maximalSubtargets[0], nvvm.Pointer64}, probes)
	for _, p := range collections.FilterSlice(probes, (*probe).isSelected) {
		p.call.Gate = ptx.UnknownGate
	}
	return err
}
