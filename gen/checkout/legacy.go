package checkout

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"nvvmgen/gen/nvvm"
)

// IsDeclarationFile reports whether a generated file declares intrinsics or builtins.
func IsDeclarationFile(name string) bool {
	return strings.HasPrefix(path.Base(name), "IntrinsicsNVVM") || strings.HasPrefix(path.Base(name), "BuiltinsNVPTX")
}

// flatStatement is the whole grammar of the first release's declaration files. The
// groups are an intrinsic's record, its explicit IR name, and a builtin's name.
const flatStatement = `\x{feff}|\s+|//.*|let [^{};#]* in \{|\}` +
	`|def (int_\w+)\s+:[^{};#]*?(?:"(llvm\.[\w.]+)">)?;|def (\w+)\s+:[^{};#]*;` +
	`|(?:TARGET_)?BUILTIN\((\w+),(?:"[^"]*"|AND\(|[\w\s,)])*\)`

// ScanFlatDeclarations returns the line of each intrinsic and builtin in a file that
// no manifest describes, because the first release wrote none. isFlat is false
// unless text has only that release's statements, each of which declares at most
// one name. So a foreach, a defm or an include cannot hide a declaration.
func ScanFlatDeclarations(text string) (symbolLines map[string]int, isFlat bool) {
	symbolLines = map[string]int{}
	length, line := 0, 1
	for _, match := range regexp.MustCompile(flatStatement).FindAllStringSubmatch(text, -1) {
		if name := cmp.Or(match[2], match[3], match[4]); name != "" {
			symbolLines[name] = line
		} else if match[1] != "" {
			symbolLines[nvvm.DeriveIntrinsicName(match[1])] = line
		}
		length, line = length+len(match[0]), line+strings.Count(match[0], "\n")
	}
	return symbolLines, length == len(text)
}
