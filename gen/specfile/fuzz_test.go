package specfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

func FuzzOperand(f *testing.F) {
	for _, seed := range []string{
		"i32", "u32*4 orimm example(32)", "ptr.shared readonly nocapture align(8) to(i64)", "ptr.any(ptr|ptr.global)", "like(p)",
		"i32 imm(0..255) label(kind) printer(printKind)", "s64 imm(-8..0x40 by 8|3)", "i1 imm", "i16 range(0..1023)", "i32 * 2 , IMM ( any )",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := parseOperandGroup(text)
		if err != nil {
			return
		}
		if r.count < 0 || r.count > maxOperands+1 {
			t.Errorf("the count is %d", r.count)
		}
		spaced := strings.NewReplacer("(", " ( ", ")", " ) ", "*", " * ", "|", " | ").Replace(" " + text + " ")
		if reparsed, err := parseOperandGroup(spaced); err != nil || !reflect.DeepEqual(r, reparsed) {
			t.Errorf("%q gives %+v, %v; expected %+v", spaced, reparsed, err, r)
		}
		if d := r.ImmArgDomain; d.IsBounded() {
			reparsed, err := parseDomain(d.String())
			if err != nil || !reflect.DeepEqual(d, reparsed) || !d.ContainsValue(d.Min) || !d.ContainsValue(d.Max) {
				t.Errorf("the domain %+v reads back from %q as %+v, %v", *d, d, reparsed, err)
			}
		}
	})
}

func FuzzCondition(f *testing.F) {
	for _, seed := range []string{"x", "!x y", "x=a|b", "x != a | b", "x={y}", "llvm>=21 llvm<23", "n<=3", "!n>3", "ptx>=6.3", `x=="" y='a'`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parseCondition(text)
		if err != nil {
			return
		}
		var normalized []string
		for _, term := range c {
			formatted := map[bool]string{true: "!"}[term.negated] + term.name + term.operator
			switch term.operator {
			case "<":
				formatted += fmt.Sprint(term.bound)
			case "=":
				formatted += `"` + strings.Join(term.values, `"|"`) + `"`
			}
			normalized = append(normalized, formatted)
		}
		reparsed, err := parseCondition(strings.Join(normalized, " "))
		if len(c) == 0 || err != nil || !slices.EqualFunc(c, reparsed, term.equalsTerm) {
			t.Errorf("%+v reads back from %q as %+v, %v", c, normalized, reparsed, err)
		}
	})
}

// FuzzScanner checks the scanner against the TOML library. If the two disagreed on where a string or a table
// ends, the nesting limit could be bypassed.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{
		"[a . 'b'.\"c\"] # [\nd.e = [1, [2, { f = '}' }], \"\\\"]\"]", "a = '''x'''''\nb = \"\"\"\\\n\"\"\"\"\nc = {\n d = 1979-05-27 07:32:00,\n}", "[[a]]\nb = 1\n[[a]]\nb.c = 2",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if limitError := scanText(text, nil).limitError; limitError != "" {
			return
		}
		var data map[string]any
		if _, err := toml.Decode(text, &data); err != nil {
			return
		}
		s := scanText(text, map[string]span{})
		deepest := 0
		for key := range s.spans {
			deepest = max(deepest, strings.Count(key, keySeparator))
		}
		if depth := measureDepth(reflect.ValueOf(data)); deepest < depth {
			t.Errorf("the scanner sees a depth of %d, and the library %d", deepest, depth)
		}
	})
}

// measureDepth does not count arrays of tables, whose headers need not show them.
func measureDepth(v reflect.Value) (depth int) {
	switch v.Kind() {
	case reflect.Interface:
		return measureDepth(v.Elem())
	case reflect.Map, reflect.Slice:
		for _, child := range v.Seq2() {
			if child.Kind() == reflect.Map {
				depth = max(depth, measureDepth(child))
			} else {
				depth = max(depth, 1+measureDepth(child))
			}
		}
	}
	return depth
}
