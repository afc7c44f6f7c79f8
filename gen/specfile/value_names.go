package specfile

import (
	"strconv"
	"strings"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
)

const maxValueNames = 256

// resolveValueNames gives operand a generated printer, with the name that the
// table at path has for each value of its domain.
func (s *scope) resolveValueNames(operand *nvvm.Operand, path string) error {
	values := operand.ListSelectorValues(maxValueNames)
	if values == nil {
		return diag.NewSpecError("names", "names(...) needs an imm operand whose domain has at most %d values", maxValueNames)
	}
	names := nvvm.ValueNames{}
	for _, value := range values {
		name, err := s.spec.tables.lookUpValue(append(strings.Split(strings.TrimPrefix(path, "@"), "."), strconv.FormatInt(value, 10)))
		if err != nil {
			return err
		}
		// The name goes into a C++ string, and from there into a comment in IR.
		if name == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, func(r rune) bool {
			return r > 127 || !diag.IsWordByte(byte(r)) && !strings.ContainsRune(".:-", r)
		}) {
			return diag.NewSpecError("names", "the name %q of value %d must consist of ASCII letters, digits and _ . : -", name, value)
		}
		if err := rejectLitDirectives(name); err != nil {
			return err
		}
		names[value] = name
	}
	s.addBytes(64 * len(values))
	s.addSteps(16 * len(values))
	operand.ValueNames, operand.Printer = &names, "print"+formatCamelCase(s.name)+"_"+formatCamelCase(path)
	return nil
}

func formatCamelCase(text string) string {
	var joined strings.Builder
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > 127 || r == '_' || !diag.IsWordByte(byte(r)) }) {
		joined.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return joined.String()
}
