package toolchain_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"nvvmgen/gen/toolchain"
)

func TestIsolateFailuresDecidesEachItemOnce(t *testing.T) {
	// Bit i of diagnosed marks an item that the fake tool names in an error, and of crashing one that crashes it.
	items := []int{0, 1, 2, 3, 4, 5}
	for diagnosed := range 1 << len(items) {
		for crashing := range 1 << len(items) {
			var decided []int
			failed := 0
			err := toolchain.IsolateFailures(t.Context(), items, func(_ context.Context, batch []int) ([]int, error) {
				index := slices.IndexFunc(batch, func(item int) bool { return (diagnosed|crashing)>>item&1 != 0 })
				switch {
				case index < 0:
					decided = append(decided, batch...)
					return nil, nil
				case crashing>>batch[index]&1 != 0 && len(batch) > 1:
					return batch, nil
				}
				decided, failed = append(decided, batch[index]), failed|1<<batch[index]
				return slices.Concat(batch[:index], batch[index+1:]), nil
			})
			if slices.Sort(decided); err != nil || failed != diagnosed|crashing || !slices.Equal(decided, items) {
				t.Fatalf("diagnosed %06b, crashing %06b: failed %06b, decided %v, error %v", diagnosed, crashing, failed, decided, err)
			}
		}
	}
}

func TestIsolateFailuresStopsWithoutProgress(t *testing.T) {
	for _, toolErr := range []error{nil, errors.New("timeout")} {
		err := toolchain.IsolateFailures(t.Context(), []int{0, 1, 2}, func(_ context.Context, batch []int) ([]int, error) { return batch, toolErr })
		if err == nil || toolErr != nil && !errors.Is(err, toolErr) {
			t.Errorf("runBatch returned %v, and IsolateFailures %v", toolErr, err)
		}
	}
}
