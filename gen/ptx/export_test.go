package ptx

import "testing"

// RemoveInstructionTable empties the instruction table until the end of the test.
func RemoveInstructionTable(t *testing.T) {
	original := getPatternsByOpcode
	getPatternsByOpcode = func() map[string][]instructionPattern { return nil }
	t.Cleanup(func() { getPatternsByOpcode = original })
}
