package specfile_test

import (
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/google/go-cmp/cmp"

	"nvvmgen/gen/backend"
	"nvvmgen/gen/testkit"
)

const canonicalSpec = `format = 1

[intrinsic.copy]
name = "copy.{level}.{n}"
doc = "Copies {n} bytes.\n\nGröße."
cases = [{ level = "L1", n = [4, 16] }, { level = "L2", n = 16 }]
exclude = ["n=4 llvm<17"]
ret = ["d: i32*2"]
args = ["p: ptr.shared readonly align(8)", "k: i32 imm(0..255)", "x: f32 orimm if level=L1"]
memory = "argmem read"
attrs = ["convergent", "nocallback"]
flags = ["mayLoad"]
requires = "sm_80 ptx70"
asm = "copy.{level} {$d}, [$p], $k, $x;"
builtin = { prototype = "void(int *)", lowering = "custom", attrs = ["nothrow"] }
when."n=4".requires = "sm_86 ptx71"
`

func generateOutput(t *testing.T, spec string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, release := range []int{16, 22} {
		for name, text := range testkit.GenerateFiles(t, testkit.LoadCatalogue(t, spec, release).LegalizeForRelease(), backend.Options{Source: "spec"}) {
			texts[name] += string(text)
		}
	}
	return texts
}

func TestEquivalentSyntaxGivesTheSameOutput(t *testing.T) {
	expected := generateOutput(t, canonicalSpec)
	for name, edits := range map[string][]string{
		"BOM":             {"format", "\ufeffformat"},
		"CRLF":            {"\n", "\r\n"},
		"tabs":            {" = ", "\t=\t", "\nname", "\n\tname", "i32 imm", "i32\timm", "sm_80 ", "sm_80\t", "argmem ", "argmem\t", "} {$d}", "}\t{$d}"},
		"comments":        {"]\n", "] # it's a \"[{\n", "format", "# [[[[[[[[[[[[[[[[[[[[\nformat"},
		"literal strings": {`"copy.{level}.{n}"`, `'copy.{level}.{n}'`, `"argmem read"`, `'''argmem read'''`},
		"long strings":    {`"Copies {n} bytes.\n\nGröße."`, "\"\"\"\r\n  Copies {n}\r\n  bytes.\r\n\r\n  Gr\\u00f6ße.\r\n\"\"\"", `"copy.{level} {$d}, [$p], $k, $x;"`, "'''\n copy.{level} {$d},\n [$p], $k, $x;\n'''"},
		"quoted keys":     {"[intrinsic.copy]", `[ "intrinsic" . 'copy' ]`, "name =", `"name" =`},
		"dotted keys":     {"[intrinsic.copy]\n", "[intrinsic]\n", "\nname", "\ncopy.name", "\ndoc", "\ncopy.doc", "\nca", "\ncopy.ca", "\nex", "\ncopy.ex", "\nre", "\ncopy.re", "\na", "\ncopy.a", "\nme", "\ncopy.me", "\nfl", "\ncopy.fl", "\nbu", "\ncopy.bu", "\nwh", "\ncopy.wh"},
		"headers":         {`when."n=4".`, "[intrinsic.copy.when.'n=4']\n"},
		"numbers":         {"[4, 16]", "[0b100, 0x10]", "n = 16", "n = '16'", "0..255", "0..0xFF"},
		"keys' case":      {"format", "Format", "intrinsic.", "INTRINSIC.", "memory", "Memory", "when", "WHEN", "lowering", "Lowering", "level =", "LEVEL =", "cases", "Cases"},
		"keywords' case": {
			"i32", "I32", "ptr.shared", "Ptr.Shared", "readonly", "ReadOnly", "imm", "IMM", " if ", " IF ", "llvm", "LLVM",
			"argmem read", "ArgMem READ", "convergent", "Convergent", "mayLoad", "MAYLOAD", "custom", "Custom", "nothrow", "NoThrow",
		},
		"spaces in operands":      {"d: i32*2", " d :  i32 * 2 ", "p: ", "p:", "align(8)", "  align ( 8 ) ", "imm(0..255)", "imm( 0 .. 255 )"},
		"spaces in conditions":    {"n=4 llvm<17", " n = 4  llvm < 17 ", "level=L1", "level == L1"},
		"single strings":          {`["d: i32*2"]`, `"d: i32*2"`, `["mayLoad"]`, `"mayLoad"`, `["n=4 llvm<17"]`, `"n=4 llvm<17"`},
		"lists of one":            {`"sm_80 ptx70"`, `["sm_80 ptx70"]`, `n = 16`, `n = [16]`},
		"lists of words":          {`"argmem read"`, `["read", "argmem"]`, `["convergent", "nocallback"]`, `"nocallback, convergent"`},
		"gate with a comma":       {"sm_80 ptx70", "SM_80, PTX 7.0"},
		"gate without underscore": {"sm_80 ptx70", "sm80 ptx70"},
		"gate as a feature":       {"sm_80 ptx70", "sm_80 +ptx70"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := canonicalSpec
			for i := 0; i < len(edits); i += 2 {
				if !strings.Contains(spec, edits[i]) {
					t.Fatalf("the spec has no %q to replace", edits[i])
				}
				spec = strings.ReplaceAll(spec, edits[i], edits[i+1])
			}
			if diff := cmp.Diff(expected, generateOutput(t, spec)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// The library's writer sorts the keys, and makes headers and [[arrays]] of inline tables.
func TestRewrittenTOMLGivesTheSameOutput(t *testing.T) {
	for _, spec := range []string{canonicalSpec, testkit.ReadExample(t, "existing.toml"), testkit.ReadExample(t, "new.toml")} {
		var data map[string]any
		if _, err := toml.Decode(spec, &data); err != nil {
			t.Fatal(err)
		}
		rewritten, err := toml.Marshal(data)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(generateOutput(t, spec), generateOutput(t, string(rewritten))); diff != "" {
			t.Error(diff)
		}
	}
}
