package toolchain

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Pool runs jobs on every core, and counts them. The zero Pool is ready, and
// jobs from several goroutines share its cores.
type Pool struct {
	// Progress, if set, is called after each job. total grows with each call of RunJobs.
	Progress func(done, total int)

	mu          sync.Mutex
	cores       chan struct{}
	done, total int
}

// RunJobs calls job for 0 to n-1, and stops at the first error. A job must not
// call RunJobs, which could deadlock.
func (p *Pool) RunJobs(ctx context.Context, n int, job func(ctx context.Context, i int) error) error {
	p.mu.Lock()
	if p.cores == nil {
		p.cores = make(chan struct{}, runtime.GOMAXPROCS(0))
	}
	p.total += n
	p.mu.Unlock()
	group, groupCtx := errgroup.WithContext(ctx)
	for i := 0; i < n && groupCtx.Err() == nil; i++ {
		p.cores <- struct{}{}
		group.Go(func() error {
			defer p.finishJob()
			return job(groupCtx, i)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (p *Pool) finishJob() {
	<-p.cores
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	if p.Progress != nil {
		p.Progress(p.done, p.total)
	}
}
