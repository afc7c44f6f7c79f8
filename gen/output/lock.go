package output

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

const lockPollInterval = 10 * time.Millisecond

var errLocked = errors.New("another process holds the lock")

// LockDirectory waits for an exclusive lock on an existing directory. Closing
// the returned file releases the lock, and so does the end of the process.
func LockDirectory(ctx context.Context, directory string) (*os.File, error) {
	for {
		lock, err := tryLockDirectory(directory)
		if err == nil {
			return lock, nil
		}
		if !errors.Is(err, errLocked) {
			return nil, fmt.Errorf("cannot lock %s: %w", directory, err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPollInterval):
		}
	}
}

// UpdateDirectory creates and locks root, and commits the changes that plan
// returns under that lock.
func UpdateDirectory(ctx context.Context, root string, plan func() (*Plan, error)) error {
	if err := os.MkdirAll(root, 0o777); err != nil {
		return err
	}
	lock, err := LockDirectory(ctx, root)
	if err != nil {
		return err
	}
	defer lock.Close()
	p, err := plan()
	if err == nil {
		err = RemoveTemporaryFiles(root, p.StaleDirectories...)
	}
	if err != nil {
		return err
	}
	return CommitChanges(ctx, root, p.Changes)
}
