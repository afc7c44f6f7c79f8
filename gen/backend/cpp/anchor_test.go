package cpp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nvvmgen/gen/importer"
	"nvvmgen/gen/testkit"
)

func TestAnchorFindsTheMarkedOffset(t *testing.T) {
	for name, test := range map[string]struct {
		at   position
		text string // @ marks the expected offset, if there is one.
	}{
		"start":                     {bodyStart, "int T::f(int a) const { // Comment.\n@  return a;\n}"},
		"start after a declaration": {bodyStart, "int T::f(int);\nvoid g() {\n  T::f(1);\n}\nint\nT::f(int a) {\n@}"},
		"start after initializers":  {bodyStart, "T::f(int a)\n    : B(a), c{a} {\n@}"},
		"start on one line":         {bodyStart, "int T::f() {@ return 1; }"},
		"end":                       {bodyEnd, "void T::f() {\n  { }\n@} // f"},
		"default label":             {switchFallback, "int T::f() {\n  switch (a) {\n  case 1: {\n    switch (b) { default: break; }\n  }\n  default:\r\n@    return 0;\n  }\n}"},
		"default on one line":       {switchFallback, "int T::f() {\n  switch (a) {\n  default:@ return 0;\n  }\n}"},
		"no default label":          {switchFallback, "int T::f() {\n  switch (a) {\n  case 1:\n    return 1;\n  }\n@  return 0;\n}"},
		"switch in a lambda":        {switchFallback, "int T::f() {\n  auto l = [] { switch (a) { default: ; } };\n@  return 0;\n}"},
		"text that is not code":     {switchFallback, "int T::f() {\n#define M \\\n  {\n  g(\"}\", '{'); // }\n  /* switch (a) { default: */\n@  return 0;\n}"},
		"after the switch":          {switchEnd, "int T::f() {\n  switch (a[0]) {\n  case 1: { break; }\n  }\n@  g();\n}"},
		"conditional last return":   {lastReturn, "int T::f() {\n  if (a)\n    return 1;\n}"},
		"no switch":                 {switchEnd, "int T::f() {\n  return 1;\n}"},
		"only in a comment":         {bodyStart, "// int T::f() {\n// }"},
		"longer name":               {bodyStart, "int AT::f() {\n}\nint T::ff() {\n}"},
		"unbalanced braces":         {bodyStart, "int T::f() {\n  {\n}"},
	} {
		expected := strings.Index(test.text, "@")
		if actual := newAnchor("T::f", test.at).FindOffset(strings.Replace(test.text, "@", "", 1)); actual != expected {
			t.Errorf("%s: offset %d, expected %d", name, actual, expected)
		}
	}
}

func TestRealCheckoutsHaveEveryHook(t *testing.T) {
	testkit.ForEachCheckout(t, func(t *testing.T, directory string) {
		checkout, err := importer.OpenCheckout(directory)
		if err != nil {
			t.Fatal(err)
		}
		for _, h := range listHooks(checkout.Release) {
			if h.includingFile == PrintersPath && !checkout.Release.IR.ArgInfo {
				continue
			}
			text, err := os.ReadFile(filepath.Join(directory, h.includingFile))
			if offset := h.anchor.FindOffset(string(text)); err != nil || offset <= 0 || text[offset-1] != '\n' {
				t.Errorf("%s: offset %d in %s is not the start of a line: %v", h.name, offset, h.includingFile, err)
			}
		}
	})
}
