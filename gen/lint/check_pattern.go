package lint

import (
	"fmt"
	"slices"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/nvvm"
)

func checkPatternLeaves(p *pass, in *parsedIntrinsic) {
	patterns := in.Origin.Patterns
	for i := range in.Args {
		is := func(leaf nvvm.Leaf) func(nvvm.Pattern) bool {
			return func(pattern nvvm.Pattern) bool { return i < len(pattern.Leaves) && pattern.Leaves[i] == leaf }
		}
		flag := func(pattern int, format, fix string) {
			p.reportIntrinsic(in, finding{location: patterns[pattern].Location, topic: format, fix: fix, message: fmt.Sprintf(format, i+1)})
		}
		imm, timm := slices.IndexFunc(patterns, is(nvvm.ImmLeaf)), slices.IndexFunc(patterns, is(nvvm.TargetImmLeaf))
		switch constant := in.Args[i].ImmArgDomain != nil; {
		case constant && imm >= 0:
			flag(imm, "argument %d is ImmArg, but the pattern takes it as imm and so never matches", "write timm")
		case !constant && timm >= 0:
			flag(timm, "argument %d is not ImmArg, but the pattern takes it as timm and so never matches", "add ImmArg to the intrinsic")
		case !constant && imm >= 0 && len(collections.FilterSlice(patterns, is(nvvm.ImmLeaf))) == len(patterns):
			flag(imm, "every pattern requires a constant for argument %d, but it is not ImmArg: llc crashes on a variable", "add ImmArg to the intrinsic, and write timm")
		}
	}
}

func checkPatternPredicates(p *pass, in *parsedIntrinsic) {
	for _, pattern := range in.Origin.Patterns {
		if !pattern.InstructionGate.IsKnown() {
			continue
		}
		if subtarget, ok := pattern.Gate.FilterSubtargets(p.release.Subtargets).SubtractSet(pattern.InstructionGate.FilterSubtargets(p.release.Subtargets)).GetOldest(); ok {
			p.reportIntrinsic(in, finding{location: pattern.Location, message: fmt.Sprintf(
				"the Pat lacks the predicates of %s (%s), so on %s llc prints what ptxas rejects", pattern.Instruction, pattern.InstructionGate, subtarget)})
		}
	}
}

func checkPatternConvergence(p *pass, in *parsedIntrinsic) {
	for _, pattern := range in.Origin.Patterns {
		f := finding{location: pattern.Location}
		switch convergent := in.Attrs&nvvm.Convergent != 0; {
		case convergent && !pattern.Convergent:
			f.message = fmt.Sprintf("the intrinsic is convergent and %s is not, so machine passes may move it under a branch", pattern.Instruction)
		case !convergent && pattern.Convergent:
			f.topic, f.fix = "intrinsic", "add IntrConvergent to the intrinsic"
			f.message = fmt.Sprintf("%s is convergent and the intrinsic is not, so IR passes may move it under a branch", pattern.Instruction)
		default:
			continue
		}
		p.reportIntrinsic(in, f)
	}
}
