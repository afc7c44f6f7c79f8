package cpp

import (
	"math"
	"strconv"
	"strings"

	"nvvmgen/gen/backend"
	"nvvmgen/gen/collections"
)

// integer prints as a C++ expression of type int64_t.
type integer int64

func (i integer) String() string {
	// The lowest value has no literal.
	if i == math.MinInt64 {
		return "INT64_MIN"
	}
	return strconv.FormatInt(int64(i), 10)
}

// integerList prints as a braced initializer list.
type integerList []integer

func newIntegerList[T int | int64](values []T) integerList {
	return collections.MapSlice(values, func(value T) integer { return integer(value) })
}

func (l integerList) String() string {
	return "{" + strings.Join(collections.MapSlice(l, integer.String), ","+backend.BreakableSpace) + "}"
}

// FormatLiteralText returns the values for use within a string literal.
func (l integerList) FormatLiteralText() string {
	return strings.Join(collections.MapSlice(l, integer.String), ", "+backend.LiteralBreak)
}
