package verify

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"nvvmgen/gen/backend/littest"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/toolchain"
)

// failureKind is the way in which a test failed.
type failureKind uint8

const (
	// outputMismatch is a FileCheck directive that the tool's output does not match.
	outputMismatch failureKind = iota
	// unexpectedSuccess is a negative test whose input the tool accepted.
	unexpectedSuccess
	// invalidInput is an input that the parser or the IR verifier rejected.
	invalidInput
	// missingFeature is Clang's rejection of a builtin outside its gate.
	missingFeature
	// otherRejection is any other diagnosed error, such as a selection failure.
	otherRejection
	toolCrash
)

// failure is one failure of a test, with its subject if that is known.
type failure struct {
	kind             failureKind
	subject, message string
	// mismatch is set for an outputMismatch.
	mismatch mismatch
}

var (
	getSelectionErrorPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`Cannot select: intrinsic %(\S+)`) })
	getVerifierErrorPattern  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`module (is broken|cannot be verified)|Broken module`)
	})
)

// hasFatalError reports whether the tool ended in report_fatal_error, as llc does
// to reject an intrinsic. An allocation failure prints the same prefix.
func hasFatalError(result toolchain.Result) bool {
	return result.Signal == syscall.SIGABRT && strings.Contains(result.Stderr, "LLVM ERROR:") &&
		!strings.Contains(result.Stderr, "LLVM ERROR: out of memory")
}

// isExpectedRejection reports whether a failed run ended as the test's outcome requires.
func (t litTest) isExpectedRejection(result toolchain.Result) bool {
	if result.HasCrashed() {
		return hasFatalError(result) && (t.Outcome == littest.ExpectCrash || t.Outcome == littest.ExpectErrorOrCrash)
	}
	return t.Outcome == littest.ExpectError || t.Outcome == littest.ExpectErrorOrCrash
}

// parseFailure describes a run that failed in a way that the test does not expect.
func (t litTest) parseFailure(result toolchain.Result) failure {
	message := extractFirstError(result.Stderr)
	f := failure{kind: otherRejection, message: "fails: " + message}
	if line := parseErrorLine(result.Stderr); line > 0 {
		f.subject, f.kind = t.FindSubject(line), invalidInput
	} else if getVerifierErrorPattern().MatchString(result.Stderr) {
		// The verifier's reason comes first, and is not marked as an error.
		reason, _, _ := strings.Cut(result.Stderr, "\n")
		f.message, f.kind = "fails: "+extractFirstError(reason), invalidInput
	} else if m := getSelectionErrorPattern().FindStringSubmatch(result.Stderr); m != nil && slices.Contains(t.listSubjects(), m[1]) {
		f.subject = m[1]
	}
	switch {
	case result.HasCrashed() && !hasFatalError(result):
		// A diagnostic before the crash need not be about the subject that caused it.
		return failure{kind: toolCrash, message: "crashed: " + message}
	case strings.Contains(message, "needs target feature"):
		f.kind = missingFeature
	}
	return f
}

// classifyFailure returns the spec key that f contradicts, and the aspect whose
// declared difference would omit the test.
func (t litTest) classifyFailure(f failure) (key string, aspect nvvm.Aspect) {
	switch {
	case t.kind == littest.UpgradeSuite:
		return "replaces", nvvm.SignatureAspect
	case t.kind == littest.ClangSuite && (t.Prefix != "" || f.kind == missingFeature):
		return "builtin.requires", nvvm.BuiltinGateAspect
	case t.kind == littest.ClangSuite:
		return "builtin", nvvm.BuiltinAspect
	case t.kind == littest.OptSuite && t.Outcome == littest.ExpectError:
		return "args", nvvm.ConstantsAspect
	case f.kind == invalidInput:
		return "args", nvvm.SignatureAspect
	case t.kind == littest.OptSuite && (f.mismatch.differsInToken(" immarg") || f.mismatch.differsInToken(" range(")):
		return "args", nvvm.ConstantsAspect
	case t.kind == littest.OptSuite && strings.HasPrefix(f.mismatch.directive, "CHECK-NEXT: declare"):
		return "args", nvvm.PropertiesAspect
	case t.kind == littest.OptSuite:
		return "attrs", nvvm.PropertiesAspect
	case t.usesShortPointers():
		return "args", nvvm.ShortPointerAspect
	case f.kind != outputMismatch || t.Outcome != littest.ExpectSuccess:
		return "requires", nvvm.GateAspect
	}
	return "asm", nvvm.AsmAspect
}
