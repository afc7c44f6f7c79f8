package toolchain

import (
	"context"
	"errors"
)

// BatchFunc runs a tool on batch and records the result of each item that the run
// decides. It returns the other items, in order. It must decide a batch of one item.
type BatchFunc[T any] func(ctx context.Context, batch []T) (undecided []T, err error)

// IsolateFailures calls runBatch until every item is decided, since one failure can
// mask the next. It reruns the undecided items, and bisects a batch in which none was
// decided, such as after a crash. The first half is complete before the second starts.
func IsolateFailures[T any](ctx context.Context, items []T, runBatch BatchFunc[T]) error {
	for len(items) > 0 {
		undecided, err := runBatch(ctx, items)
		switch half := len(items) / 2; {
		case err != nil:
			return err
		case len(undecided) < len(items):
			items = undecided
		case half == 0:
			return errors.New("internal error: a run on a single item gave no result for it")
		default:
			if err := IsolateFailures(ctx, items[:half:half], runBatch); err != nil {
				return err
			}
			items = items[half:]
		}
	}
	return nil
}
