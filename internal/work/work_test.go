package work

import (
	"bytes"
	"context"
	"errors"
	"testing"
)

func faulty() error { panic("planted") }

func TestAPanicStopsTheGroupAndReachesWait(t *testing.T) {
	defer func() {
		p, _ := recover().(*Panic)
		if p == nil || p.Value != "planted" || !bytes.Contains(p.Stack, []byte("work.faulty")) {
			t.Errorf("recovered %+v", p)
		}
	}()
	group, ctx := NewGroup(t.Context(), NoLimit)
	group.Go(func() error {
		<-ctx.Done()
		return nil
	})
	group.Go(faulty)
	t.Errorf("Wait returned %v", group.Wait())
}

func TestUnlessCancelledLeavesACallThatBlocks(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := UnlessCancelled(ctx, func() (int, error) {
		cancel()
		<-t.Context().Done()
		return 1, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
