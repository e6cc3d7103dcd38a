package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/stackhist/hist/internal/testing/cloudmock"
)

// cost is what one process took.
type cost struct {
	Wall, CPU time.Duration
	// Time is the one of the two that counts.
	Time time.Duration `json:"-"`
	// Peak is its most resident bytes, or 0 where the system does not tell.
	Peak int64
}

const stopwatchArgument = "-stopwatch"

// stopwatch runs a command and prints its cost. It is a process of its own because Linux starts a
// child's peak memory at its parent's, and the benchmark itself grows large.
func stopwatch(command []string) error {
	child := exec.Command(command[0], command[1:]...)
	child.Stderr = os.Stderr
	start := time.Now()
	if err := child.Run(); err != nil {
		return err
	}
	ended := child.ProcessState
	return json.NewEncoder(os.Stdout).Encode(cost{Wall: time.Since(start), CPU: ended.UserTime() + ended.SystemTime(), Peak: peakMemory(ended)})
}

// target is a backend and its index.
type target struct{ url, index string }

func folder(dir string) target {
	return target{url: "file://" + filepath.ToSlash(dir), index: filepath.Join(dir, "index")}
}

func (b *bench) output(t target, command ...string) ([]byte, error) {
	var stderr bytes.Buffer
	child := exec.CommandContext(b.ctx, command[0], command[1:]...)
	child.Dir, child.Stderr = b.dir, &stderr
	child.Env = append(os.Environ(), "HIST_INDEX="+t.index, "PULUMI_BACKEND_URL="+t.url,
		"PULUMI_HOME="+b.dir, "PULUMI_ACCESS_TOKEN="+cloudmock.Token, "PULUMI_STACK=")
	stdout, err := child.Output()
	if err != nil {
		return nil, fmt.Errorf("%q: %w\n%s", command, err, &stderr)
	}
	return stdout, nil
}

func (b *bench) once(t target, command ...string) (c cost, err error) {
	self, err := os.Executable()
	if err != nil {
		return c, err
	}
	report, err := b.output(t, append([]string{self, stopwatchArgument}, command...)...)
	if err != nil {
		return c, err
	}
	err = json.Unmarshal(report, &c)
	if c.Time = c.Wall; b.byCPU {
		c.Time = c.CPU
	}
	return c, err
}

// median returns the run of median time, with the highest peak of all.
func median(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.Time, b.Time) })
	middle := costs[len(costs)/2]
	for _, c := range costs {
		middle.Peak = max(middle.Peak, c.Peak)
	}
	return middle
}

// repeat times hist. Before each run it calls prepare, unless that is nil.
func (b *bench) repeat(t target, prepare func() error, args ...string) (cost, error) {
	costs := make([]cost, b.runs)
	for i := range costs {
		var err error
		if prepare != nil {
			err = prepare()
		}
		if err == nil {
			costs[i], err = b.once(t, append([]string{b.hist}, args...)...)
		}
		if err != nil {
			return cost{}, err
		}
	}
	return median(costs), nil
}

func (b *bench) time(t target, args ...string) (cost, error) { return b.repeat(t, nil, args...) }

func (b *bench) firstIngest(t target, args ...string) (cost, error) {
	return b.repeat(t, func() error { return os.RemoveAll(t.index) }, append([]string{"ingest"}, args...)...)
}

func (t target) indexBytes() (int64, error) {
	files, err := os.ReadDir(t.index)
	var total int64
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			return 0, err
		}
		total += info.Size()
	}
	return total, err
}
