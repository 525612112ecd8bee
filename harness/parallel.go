package harness

import (
	"context"
	"errors"
	"sync"
)

// together runs steps side by side, so that their grace periods do not add up.
func together(steps ...func() error) error {
	return inParallel(steps, func(step func() error) error { return step() })
}

// inParallel calls do on all the values at once, and joins the errors.
func inParallel[T any](all []T, do func(T) error) error {
	errs := make([]error, len(all))
	var running sync.WaitGroup
	for i, one := range all {
		running.Go(func() { errs[i] = do(one) })
	}
	running.Wait()
	return errors.Join(errs...)
}

// until returns a context that is also done when a channel is closed.
func until(ctx context.Context, closed <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-closed:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
