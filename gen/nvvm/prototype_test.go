package nvvm_test

import (
	"strings"
	"testing"

	"nvvmgen/gen/nvvm"
)

func TestPrototypesAndLetters(t *testing.T) {
	for text, letters := range map[string]string{
		"void(bool)":                                    "vb",
		"char(signed char, unsigned char)":              "cScUc",
		"short(unsigned short, int, unsigned int)":      "sUsiUi",
		"int32_t(uint32_t, int64_t, uint64_t, size_t)":  "ZiUZiWiUWiz",
		"long int(unsigned long int)":                   "LiULi",
		"long long int(unsigned long long int)":         "LLiULLi",
		"__fp16(__bf16, float, double, _Float16)":       "hyfdx",
		"_Vector<2, __fp16>(_ExtVector<4, float>)":      "V2hE4f",
		"void(_ExtVector<2, char const *>)":             "vE2cC*",
		"void(_Constant int, _Constant unsigned short)": "vIiIUs",
		"void(int const *, int volatile *)":             "viC*iD*",
		"void(void const address_space<1> *, int, ...)": "vvC*1i.",
		"int()": "i",
	} {
		p, err := nvvm.ParsePrototype(text)
		if err != nil || p.String() != text || p.FormatLetters() != letters {
			t.Errorf("%s: actual %s, %s, %v; expected %s", text, p, p.FormatLetters(), err, letters)
		}
		if q, err := nvvm.ParseLetters(letters); err != nil || !q.Equal(p) {
			t.Errorf("%s: actual %s, %v; expected %s", letters, q, err, text)
		}
	}
}

// clang-tblgen rejects these spellings, so they must not reach it.
func TestCommonCSpellingsAreNormalized(t *testing.T) {
	for text, expected := range map[string]string{
		"long(long long, unsigned)":           "long int(long long int, unsigned int)",
		" int16_t ( const int*,int *const ) ": "short(int const *, int *)",
		"_Bool(void)":                         "bool()",
		"void(const _Vector<2,float> *)":      "void(_Vector<2, float const *>)",
	} {
		if p, err := nvvm.ParsePrototype(text); err != nil || p.String() != expected {
			t.Errorf("%s: actual %s, %v; expected %s", text, p, err, expected)
		}
	}
	if p, err := nvvm.ParseLetters("ZUi"); err != nil || p.String() != "uint32_t()" {
		t.Errorf("ZUi: actual %s, %v", p, err)
	}
}

func TestBadPrototypes(t *testing.T) {
	for text, expected := range map[string]string{
		"int": "write a prototype", "(int)": "unknown C type", "int(int,)": "unknown C type", "int(..., int)": "unknown C type",
		"int(void, int)": "cannot be void", "int(int **)": "pointer to a pointer", "_Vector<0, int>()": "needs a number",
		`int(int">; def X)`: "unknown C type", "dobule()": `did you mean "double"?`,
	} {
		if _, err := nvvm.ParsePrototype(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: actual %v, expected %q", text, err, expected)
		}
	}
	for _, letters := range []string{"", ".", "Q", "iU", "V2"} {
		if p, err := nvvm.ParseLetters(letters); err == nil {
			t.Errorf("%q reads as %s", letters, p)
		}
	}
}
