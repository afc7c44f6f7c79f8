package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"nvvmgen/gen/checkout/checkouttest"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/testkit"
	"nvvmgen/gen/toolchain"
)

// unlinkedIntrinsics has each way in which LLVM's files define an intrinsic.
const unlinkedIntrinsics = `let TargetPrefix = "nvvm" in {
def int_nvvm_plain : Intrinsic<[], [], []>;
foreach mode = ["a", "b", "c"] in
  def int_nvvm_loop_ # !cond(!eq(mode, ":") : "", true : mode) : Intrinsic<[], [], []>;
multiclass Pair { def _x : Intrinsic<[], [], []>; def _y : Intrinsic<[], [], []>; }
defm int_nvvm_pair : Pair;
def int_nvvm_constant : Intrinsic<[], [llvm_i32_ty], [ImmArg<ArgIndex<0>>]>;
}
`

func (c *checkoutFixture) appendToFile(name, text string) {
	checkouttest.WriteFile(c, c.dir, name, checkouttest.ReadFile(c, c.dir, name)+"\n"+text)
}

func formatLinkedSpec(names ...string) string {
	return fmt.Sprintf("format = 1\n[intrinsic.f]\nname = '{n}'\naxes.n = ['%s']\nmemory = 'any'\nrequires = 'any'\nasm = 'trap;'\nbuiltin = true\n", strings.Join(names, "', '"))
}

// expectLinks checks that llvm-tblgen links exactly the named intrinsics of unlinkedIntrinsics.
func (c *checkoutFixture) expectLinks(expected string) {
	c.Helper()
	index := c.loadDeclarations()
	var actual []string
	for _, name := range []string{"plain", "loop.a", "loop.b", "loop.c", "pair.x", "pair.y"} {
		in := index.Intrinsics[nvvm.NamePrefix+name]
		if in.ClangBuiltin != "" {
			actual = append(actual, name)
		}
		if builtin := nvvm.DeriveBuiltinName(in.Name); (in.ClangBuiltin == builtin) != (index.Builtins[builtin] != nil) {
			c.Errorf("%s has the link %q, and the builtin %v", name, in.ClangBuiltin, index.Builtins[builtin])
		}
	}
	if strings.Join(actual, " ") != expected {
		c.Errorf("expected links for %q, got %q", expected, actual)
	}
}

func TestMissingLinksBuiltinToExistingIntrinsic(t *testing.T) {
	testkit.ForEachLLVM(t, func(t *testing.T, l *toolchain.LLVM) {
		c := newFixture(t, checkouttest.CreateFakeCheckout(t, l), l)
		c.appendToFile(nvvm.IntrinsicsPath, unlinkedIntrinsics)
		pristine := c.readFiles()
		first, second := c.writeSpec("first.toml", formatLinkedSpec("plain", "loop.a", "pair.x")), c.writeSpec("second.toml", formatLinkedSpec("loop.b"))
		c.runCommand(0, "apply", first, "--missing")
		c.runCommand(0, "apply", second, "--missing")
		c.expectLinks("plain loop.a loop.b pair.x")
		c.runCommand(0, "apply", first, "--missing", "--only", "plain", "--check")
		c.runCommand(0, "apply", first, "--remove")
		c.expectLinks("loop.b")
		c.runCommand(0, "apply", second, "--remove")
		c.expectUnchanged(pristine)
		c.runCommand(0, "apply", first, "--missing", "--patch")
		c.expectOutput(`\+def int_nvvm_plain : \w+Builtin<"__nvvm_plain">, Intrinsic`)
		checkouttest.ApplyPatch(t, c.dir, c.stdout)
		c.expectLinks("plain loop.a pair.x")
	})
}

func TestMissingRejectsImpossibleLink(t *testing.T) {
	c := newFakeFixture(t, 22)
	c.appendToFile(nvvm.IntrinsicsPath, unlinkedIntrinsics)
	c.runCommand(0, "apply", c.writeSpec("other.toml", strings.Replace(formatSpec("other"), "builtin = true", "", 1)))
	before := c.readFiles()
	addArgument := strings.NewReplacer("'trap;'", "'nanosleep.u32 $a;'\nargs = 'a: i32'").Replace
	for text, expected := range map[string]string{
		addArgument(formatLinkedSpec("plain")):                                        "has the signature",
		addArgument(formatLinkedSpec("constant")):                                     "is an ImmArg",
		strings.Replace(formatLinkedSpec("membar.gl"), "= true", "= '__nvvm_new'", 1): "links it to __nvvm_membar_gl",
		formatLinkedSpec("other"):                                                     "its def is not in",
	} {
		c.runCommand(1, "apply", c.writeSpec("impossible.toml", text), "--missing")
		c.expectOutput("cannot be linked to .*" + expected)
	}
	c.runCommand(1, "apply", c.writeSpec("impossible.toml", strings.Replace(formatSpec("novel"), "builtin = true", "record = 'plain'", 1)), "--missing")
	c.expectOutput("lacks llvm.nvvm.novel, and it cannot be added, because the tree has the record int_nvvm_plain")
	c.expectUnchanged(before)
}

func TestApplyRejectsRecordCollisions(t *testing.T) {
	checkouttest.ForEachCheckout(t, func(t *testing.T, dir string, l *toolchain.LLVM) {
		c := newFixture(t, dir, l)
		const header = "format = 1\n[intrinsic.f]\nmemory = 'any'\nrequires = 'any'\n"
		c.appendToFile(nvvm.InstructionsPath, `foreach name = ["pasted"] in def PTX_ # name # _IMM_a;`+"\n")
		c.runCommand(0, "apply", c.writeSpec("first.toml", header+"name = 'op'\nargs = 'a: i32 orimm'\nasm = 'nanosleep.u32 $a;'"))
		before := c.readFiles()
		c.runCommand(1, "apply", c.writeSpec("second.toml", header+"name = 'op.I'\nasm = 'trap;'"), "--missing")
		c.expectOutput(`already has the record PTX_op_I, .* at .*NVPTXIntrinsicsGen_first.td:\d+`)
		c.runCommand(1, "apply", c.writeSpec("third.toml", header+"name = 'pasted'\nargs = 'a: i32 imm(0..3)'\nasm = 'pmevent $a;'"), "--patch")
		c.expectOutput(`already has the record PTX_pasted_IMM_a, .* at .*NVPTXIntrinsics.td:\d+`)
		c.expectUnchanged(before)
	})
}

func TestApplyRejectsBuiltinsOutsideNVPTX(t *testing.T) {
	c := newFakeFixture(t, 22)
	const directory = "clang/include/clang/Basic/"
	checkouttest.WriteFile(t, c.dir, directory+"BuiltinsOther.def", "// Another target.\nTARGET_BUILTIN(__other_target, \"v\", \"\", \"\")\n")
	checkouttest.WriteFile(t, c.dir, directory+"BuiltinsPart.td", `def : Builtin { let Spellings = ["__generic"]; }`)
	checkouttest.WriteFile(t, c.dir, directory+"Builtins.td",
		"class Builtin { list<string> Spellings; list<string> Affixes = [\"\", \"ll\"]; }\ninclude \"clang/Basic/BuiltinsPart.td\"\n")
	for name, expected := range map[string]string{"__other_target": "BuiltinsOther.def:2", "__genericll": "Builtins.td"} {
		c.runCommand(1, "apply", c.writeSpec("spec.toml", strings.Replace(formatSpec("novel"), "= true", "= '"+name+"'", 1)), "--missing")
		c.expectOutput("already has " + name + " outside NVPTX, at .*" + expected)
	}
	c.runCommand(0, "apply", c.writeSpec("spec.toml", strings.Replace(formatSpec("novel"), "= true", "= '__generic_not'", 1)))
}
