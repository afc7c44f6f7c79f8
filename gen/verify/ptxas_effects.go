package verify

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
	"nvvmgen/gen/ptxas"
)

// isRemovable reports whether LLVM may delete an unused call.
func (s subject) isRemovable() bool { return s.GetVisibleMemory()&nvvm.Writes == 0 }

// hasOptimizableEffect reports whether LLVM may delete a call or reuse its results.
// Two equal stores can be merged, although ptxas rarely merges them.
func (s subject) hasOptimizableEffect() bool {
	return s.isRemovable() || s.IsMergeable() && len(s.Ret) > 0
}

// isMergeableAcrossStore reports whether LLVM may merge two calls across any store.
// ptxas assumes that a store can change surfaces and tensor memory, which IR cannot reach.
func (s subject) isMergeableAcrossStore() bool {
	if s.Memory != nvvm.Inaccessible|nvvm.Reads {
		return s.Memory == nvvm.NoMemory
	}
	return !slices.ContainsFunc(s.Args, func(o nvvm.Operand) bool { return o.Type == nvvm.TmemPtr }) &&
		s.hasAddress()
}

// hasAddress reports whether the assembly has the address of data in brackets.
func (s subject) hasAddress() bool {
	return slices.ContainsFunc(s.program.Statements, func(statement ptx.Statement) bool {
		return slices.ContainsFunc(statement.Operands, func(o ptx.Operand) bool { return o.IsAddress() && !o.IsDescriptor() })
	})
}

// isExchange reports whether a warp computes the results together, from registers.
// ptxas merges such instructions only where it proves that the warp is converged.
func (s subject) isExchange() bool { return s.isSynchronous() && !s.hasAddress() }

func (s subject) isSynchronous() bool {
	return slices.ContainsFunc(s.program.Statements, func(statement ptx.Statement) bool { return statement.HasModifier("sync") })
}

// findEffectMismatches finds the optimizations that a subject allows LLVM and that ptxas does not do.
func (run *ptxasRun) findEffectMismatches(ctx context.Context, subjects []subject) ([][]finding, error) {
	// The strongest optimization implies the others, so most subjects need only its two probes.
	strongest, err := run.compileProbes(ctx, subjects, func(_ int, s subject) []ptxas.Kernel {
		switch {
		case len(s.Ret) == 0:
			return s.buildEffectProbes(ptxas.Absent, ptxas.Unused)
		case s.isExchange():
			return s.buildEffectProbes(ptxas.OnceDiverged, ptxas.TwiceDiverged)
		case s.isMergeableAcrossStore():
			return s.buildEffectProbes(ptxas.OnceBeforeStore, ptxas.TwiceAroundStore)
		}
		return s.buildEffectProbes(ptxas.Once, ptxas.Twice)
	})
	if err != nil {
		return nil, err
	}
	all, err := run.compileProbes(ctx, subjects, func(i int, s subject) []ptxas.Kernel {
		if codes := strongest[i]; len(codes) == 0 || codes[0].Digest == codes[1].Digest {
			return nil
		}
		return s.buildEffectProbes(allProbes...)
	})
	findings := make([][]finding, len(subjects))
	for i, codes := range all {
		if len(codes) > 0 {
			findings[i] = subjects[i].classifyEffect(func(probe ptxas.Probe) ptxas.Code { return codes[slices.Index(allProbes, probe)] })
		}
	}
	return findings, err
}

var allProbes = []ptxas.Probe{
	ptxas.Absent, ptxas.Unused, ptxas.Once, ptxas.Twice, ptxas.Zero, ptxas.Difference, ptxas.OnceDiverged, ptxas.TwiceDiverged,
	ptxas.OnceBeforeStore, ptxas.TwiceAroundStore, ptxas.ZeroAfterStore, ptxas.DifferenceAroundStore,
}

func (s subject) buildEffectProbes(probes ...ptxas.Probe) []ptxas.Kernel {
	use := s.AssumeFullWarp()
	return collections.MapSlice(probes, func(probe ptxas.Probe) ptxas.Kernel { return use.BuildProbe(probe) })
}

// maxNativeLength is the most machine instructions that a PTX instruction takes without being emulated.
const maxNativeLength = 8

// classifyEffect names the weakest optimization that ptxas does not do. ptxas also
// fails to optimize its own expansions, so those are no evidence.
func (s subject) classifyEffect(getCode func(ptxas.Probe) ptxas.Code) []finding {
	countAdded := func(base, extended ptxas.Probe) int {
		return getCode(extended).InstructionCount - getCode(base).InstructionCount
	}
	once, hasAddress := getCode(ptxas.Once), s.hasAddress()
	isShort := !once.HasSubroutine && !s.hasBranch() && countAdded(ptxas.Zero, ptxas.Once)-len(once.LoadedSlots) <= maxNativeLength*len(s.program.Statements)
	// Whether ptxas merges the loads of a whole warp, such as ldmatrix, depends on the target.
	isNative := isShort && (hasAddress && !s.isSynchronous() || !hasAddress && !once.HasPredication && !s.readsOnlyInvariantRegisters())
	isRepeated := countAdded(ptxas.Once, ptxas.Twice) > 0 && countAdded(ptxas.Zero, ptxas.Difference) > 0
	isReloaded := countAdded(ptxas.OnceBeforeStore, ptxas.TwiceAroundStore) > 0 && countAdded(ptxas.ZeroAfterStore, ptxas.DifferenceAroundStore) > 0
	switch {
	// Without a result or with an address, the remaining code cannot be a computation.
	case countAdded(ptxas.Absent, ptxas.Unused) > 0 && (len(s.Ret) == 0 || hasAddress && !s.hasBranch() || isShort):
		if !s.isRemovable() {
			return s.describeEffect(nvvm.AnyMemory, "does not merge two of %s with equal operands", "merge two calls")
		}
		return s.describeEffect(nvvm.AnyMemory, "keeps %s even if no result is used", "delete the call")
	case isRepeated && isNative && hasAddress:
		return s.describeEffect(nvvm.AnyMemory, "does not merge two of %s with equal operands", "merge two calls")
	case isRepeated && isNative, s.isExchange() && countAdded(ptxas.OnceDiverged, ptxas.TwiceDiverged) > 0:
		return s.describeEffect(s.Memory|nvvm.RestrictMemory(nvvm.Inaccessible), "does not merge two of %s with equal operands", "merge two calls")
	case isRepeated || !isReloaded || !s.isMergeableAcrossStore() || !strings.Contains(s.program.Text, "["):
		return nil
	case hasAddress && slices.ContainsFunc(s.Args, func(o nvvm.Operand) bool { return o.Type.IsPointer() }):
		return s.describeEffect(s.Memory|nvvm.ArgMem|nvvm.Reads, "does not merge two of %s across a store", "merge two calls across a store")
	}
	return s.describeEffect(nvvm.RestrictMemory(nvvm.Reads), "does not merge two of %s across a store", "merge two calls across a store")
}

// readsOnlyInvariantRegisters reports whether the assembly reads special registers, and
// none that can change. ptxas never merges its loads of some, such as %ntid.
func (s subject) readsOnlyInvariantRegisters() bool {
	var volatilities []ptx.Volatility
	for i := range s.program.Statements {
		for _, register := range s.program.ListReads(&s.program.Statements[i]) {
			if special := ptx.FindSpecialRegister(register.Name); special != nil {
				volatilities = append(volatilities, special.Volatility)
			}
		}
	}
	return volatilities != nil && slices.Max(volatilities) == ptx.Invariant
}

// hasBranch reports whether the assembly has a label. ptxas keeps loops, which may not terminate.
func (s subject) hasBranch() bool {
	return slices.ContainsFunc(s.program.Symbols, func(symbol *ptx.Symbol) bool { return symbol.Kind == ptx.LabelSymbol })
}

func (s subject) describeEffect(memory nvvm.Memory, observation, optimization string) []finding {
	attributes := s.Attrs &^ nvvm.Speculatable
	if memory == nvvm.AnyMemory {
		// The machine code does not show whether the instruction synchronizes.
		attributes &^= nvvm.NoSync
	}
	keywords := collections.MapSlice(nvvm.FunctionAttributes.ListKeywords(attributes), strconv.Quote)
	return []finding{{
		Diagnostic: diag.Diagnostic{
			Location: s.Origin.LocateKey("memory"), Rule: nvvm.RuleEffectLoose, Topic: optimization,
			Message: fmt.Sprintf("ptxas "+observation+", but memory %q lets LLVM %s", attempt{Use: s.Use}.formatStatement(), s.Memory, optimization),
		},
		use: s.Use, assignments: []string{fmt.Sprintf("memory = %q", memory), "attrs = [" + strings.Join(keywords, ", ") + "]"},
	}}
}
