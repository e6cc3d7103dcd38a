package record

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/stackhist/hist/internal/work"
)

// Pulumi cancels a run at the first signal, and abandons it at the second, with its operations
// pending. So each must reach it exactly once. One from a terminal goes to hist and Pulumi alike,
// and one from `kill` or a CI runner may go to hist alone. Nothing in a signal says which it was,
// so an idle process stands beside them as a witness: if that dies too, Pulumi has had its own.

// witnessWait is how long the witness has to die.
const witnessWait = 200 * time.Millisecond

type signals struct {
	wanted  []os.Signal
	caught  chan os.Signal
	witness *witness
}

func catchSignals() *signals {
	s := &signals{wanted: []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT}, caught: make(chan os.Signal, 4)}
	if !signal.Ignored(syscall.SIGHUP) { // under nohup, the command must go on ignoring it
		s.wanted = append(s.wanted, syscall.SIGHUP)
	}
	signal.Notify(s.caught, s.wanted...)
	s.witness = newWitness()
	return s
}

// relay passes on the signals that reached only hist, until ctx ends.
func (s *signals) relay(ctx context.Context, to *os.Process) {
	for {
		select {
		case <-ctx.Done():
			return
		case caught := <-s.caught:
			if s.witness.saw(caught) {
				s.witness.dismiss()
				s.witness = newWitness()
				for len(s.caught) > 0 { // `timeout` signals its child, and then the group
					<-s.caught
				}
			} else {
				_ = to.Signal(caught) // it may have ended
			}
		}
	}
}

// context ends after a time, or at the next signal.
func (s *signals) context(limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), s.wanted...)
	ctx, cancel := context.WithTimeout(ctx, limit)
	return ctx, func() {
		cancel()
		stop()
	}
}

func (s *signals) release() {
	s.witness.dismiss()
	signal.Stop(s.caught)
}

// witness is a cat that waits for input, and so also ends when hist does.
type witness struct {
	died    chan struct{}
	dismiss func()
}

// newWitness returns one with no channel where there is no cat.
func newWitness() *witness {
	cmd := exec.Command("cat")
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return &witness{dismiss: func() {}}
	}
	w := &witness{died: make(chan struct{})}
	waiting, _ := work.NewGroup(context.Background(), work.NoLimit)
	waiting.Go(func() error {
		defer close(w.died)
		return cmd.Wait()
	})
	w.dismiss = func() { _, _ = input.Close(), waiting.Wait() } // how it ended does not matter
	return w
}

func (w *witness) saw(caught os.Signal) bool {
	if w.died == nil {
		return caught == os.Interrupt // most likely Ctrl-C
	}
	select {
	case <-w.died:
		return true
	case <-time.After(witnessWait):
		return false
	}
}
