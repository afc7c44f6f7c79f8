package nvvm

// The rules of verify's findings. Lint must know them too, or it would reject
// their suppressions.
const (
	RulePTXRejected    = "ptx-refused"
	RuleGateLoose      = "gate-loose"
	RuleGateStrict     = "gate-strict"
	RuleOperandKind    = "operand-kind"
	RuleImmRejected    = "imm-refused"
	RuleImmStrict      = "imm-strict"
	RuleEffectLoose    = "effect-loose"
	RuleSameCode       = "same-code"
	RuleOperandIgnored = "operand-ignored"
	RuleTableGen       = "tablegen"
	RuleTestFailed     = "test-failed"
	RuleToolCrash      = "tool-crash"
)

// PtxasRules are the rules whose findings do not depend on the installed LLVM.
var PtxasRules = []string{
	RulePTXRejected, RuleGateLoose, RuleGateStrict, RuleOperandKind, RuleImmRejected,
	RuleImmStrict, RuleEffectLoose, RuleSameCode, RuleOperandIgnored,
}

// VerifyRules lists every rule of verify.
var VerifyRules = append([]string{RuleTableGen, RuleTestFailed, RuleToolCrash}, PtxasRules...)
