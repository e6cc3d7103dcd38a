// Package work runs functions side by side, and hands a panic to the goroutine that waits for them.
// Left in its own goroutine, a panic would end the process with 2, the status of a finding.
package work

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Panic is a panic that was carried over from another goroutine.
type Panic struct {
	Value any
	Stack []byte
}

func (p *Panic) Error() string { return fmt.Sprint(p.Value) }

// Recovered wraps what recover returned. It must be called while the panic's stack still stands.
func Recovered(value any) *Panic {
	if carried, ok := value.(*Panic); ok {
		return carried
	}
	return &Panic{value, debug.Stack()}
}

// Group is an errgroup.Group whose Wait panics if one of its functions did.
type Group struct {
	group    *errgroup.Group
	panicked atomic.Pointer[Panic]
}

// NoLimit lets any number of functions run at once.
const NoLimit = -1

// NewGroup returns a Group that runs up to limit functions at once, and a context that ends when
// the first of them fails.
func NewGroup(ctx context.Context, limit int) (*Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	return &Group{group: group}, ctx
}

// Go starts a function, once there is room for it.
func (g *Group) Go(do func() error) {
	g.group.Go(func() (err error) {
		defer func() {
			if value := recover(); value != nil {
				p := Recovered(value)
				g.panicked.CompareAndSwap(nil, p)
				err = p
			}
		}()
		return do()
	})
}

// Wait returns the first error, once all functions have ended.
func (g *Group) Wait() error {
	err := g.group.Wait()
	if p := g.panicked.Load(); p != nil {
		panic(p)
	}
	return err
}

// UnlessCancelled stops waiting for a call that cannot itself be interrupted, as the read of a pipe.
func UnlessCancelled[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var value, none T
	group, _ := NewGroup(ctx, NoLimit)
	returned := make(chan struct{})
	group.Go(func() (err error) {
		defer close(returned)
		value, err = call()
		return err
	})
	select {
	case <-returned:
		return value, group.Wait()
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
