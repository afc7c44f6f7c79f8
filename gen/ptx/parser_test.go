package ptx_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nvvmgen/gen/ptx"
)

// describeProgram returns "mnemonic writes <- reads -> successors" for each statement.
func describeProgram(text string) []string {
	formatRegisters := func(registers []ptx.Register) string {
		var names []string
		for _, register := range registers {
			name := register.Name
			if register.Symbol != nil {
				name += fmt.Sprintf("@%d:%d", register.Symbol.Offset, register.Lane)
			}
			names = append(names, name)
		}
		return strings.Join(names, ",")
	}
	program := ptx.ParseProgram(text)
	var lines []string
	for i := range program.Statements {
		s := &program.Statements[i]
		lines = append(lines, fmt.Sprintf("%s %s <- %s -> %v",
			s.FormatMnemonic(), formatRegisters(program.ListWrites(s)), formatRegisters(program.ListReads(s)), program.ListSuccessors(i)))
	}
	return lines
}

func TestParseResolvesRegistersAndBranches(t *testing.T) {
	for text, expected := range map[string][]string{
		"ld .shared :: cta\n\t. b32 $0, [$1+4];":    {"ld.shared::cta.b32 $0 <- $1 -> [1]"},
		"@ !$2 st.v2.b32 [$0], {$1, _}; // st $3;":  {"st.v2.b32  <- $2,$0,$1 -> [1]"},
		"shfl.sync.up.b32 $0|$1, $2, 1, 0, -1;":     {"shfl.sync.up.b32 $0,$1 <- $2 -> [1]"},
		"bar.sync $0; bar.red.or.pred $1, $0, !$2;": {"bar.sync  <- $0 -> [1]", "bar.red.or.pred $1 <- $0,$2 -> [2]"},
		"add.cc.u32 $0, $1, %tid.x; addc.u32 $0, 0, WARP_SZ": {
			"add.cc.u32 $0,CC.CF <- $1,%tid.x -> [1]", "addc.u32 $0 <- CC.CF -> [2]"},
		"{ .reg .b32 t, %r<2>; { .reg .b32 t; not.b32 t, %r1; } not.b32 t, %r2; }": {
			"not.b32 t@34:0 <- %r1@15:0 -> [1]", "not.b32 t@12:0 <- %r2 -> [2]"},
		".reg .v2 .b32 %v; mov.b32 %v.y, $1.b0; mov.b64 $0, %v;": {
			"mov.b32 %v@14:1 <- $1 -> [1]", "mov.b64 $0 <- %v@14:0,%v@14:1 -> [2]"},
		"{ L: @$0 bra END; bra L; exit; END: }":                         {"bra  <- $0 -> [3 1]", "bra  <-  -> [0]", "exit  <-  -> []"},
		"{ T: .branchtargets A, B; brx.idx $0, T; A: trap; B: }":        {"brx.idx  <- $0 -> [1 2]", "trap  <-  -> []"},
		"tcgen05.ld.red.sync.aligned.32x32b.x2.min.f32 {$0}, $1, [$2];": {"tcgen05.ld.red.sync.aligned.32x32b.x2.min.f32 $0,$1 <- $2 -> [1]"},
		"wgmma.mma_async.sync {$0}, $1, $2, $3; wgmma.mma_async.sync {$0}, $1, $2, 0;": {
			"wgmma.mma_async.sync $0 <- $0,$1,$2,$3 -> [1]", "wgmma.mma_async.sync $0 <- $1,$2 -> [2]"},
	} {
		if difference := cmp.Diff(expected, describeProgram(text)); difference != "" {
			t.Errorf("ParseProgram(%q):\n%s", text, difference)
		}
	}
}

func TestParseReportsUnbalancedBrackets(t *testing.T) {
	for text, expected := range map[string]bool{
		"{ mov.b64 $0, {$1, $2}; }": true, "} {": false, "{ exit;": false, "ld.b32 $0, [$1; ]": false, "ld.b32 $0, [$1};": false,
	} {
		if actual := ptx.ParseProgram(text).Balanced; actual != expected {
			t.Errorf("ParseProgram(%q).Balanced = %t, expected %t", text, actual, expected)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("{ .reg .v2 .b32 %r<2>, t; L: @!$0 ld .shared::cta.b32 %r1.x, [$1+4]; /* c */ bra L; }")
	f.Fuzz(func(t *testing.T, text string) {
		describeProgram(text)
		program := ptx.ParseProgram(text)
		for _, symbol := range program.Symbols {
			if !strings.HasPrefix(text[symbol.Offset:], symbol.Name) {
				t.Errorf("symbol %q is not at offset %d", symbol.Name, symbol.Offset)
			}
		}
	})
}
