package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/stackhist/hist/internal/testing/synthetic"
)

// realCheckpoint is the size of a checkpoint in the made-up history.
const realCheckpoint = 3_750_000

// realSize is written beside a real history once that is whole.
type realSize struct {
	Resources, Versions int
	Bytes               int64
}

func (b *bench) generateReal(name string, bodies []string, checkpointBytes, versions int) (*synthetic.Backend, error) {
	dir := filepath.Join(b.dir, name)
	note := filepath.Join(dir, "size.json")
	var kept realSize
	if text, err := os.ReadFile(note); err == nil && json.Unmarshal(text, &kept) == nil && kept.Versions == versions {
		b.progress("using the kept %s", name)
		shape := synthetic.Shape{Resources: kept.Resources, Versions: kept.Versions}
		return &synthetic.Backend{History: &synthetic.History{Shape: shape}, Dir: dir, Bytes: kept.Bytes}, warm(dir)
	}
	b.progress("writing %s, %d versions of copies of real stacks", name, versions)
	defer flushDisk()
	backend, err := synthetic.WriteReal(dir, bodies, checkpointBytes, versions)
	if err != nil {
		return nil, err
	}
	text, _ := json.Marshal(realSize{backend.Resources, backend.Versions, backend.Bytes}) // numbers always encode
	return backend, os.WriteFile(note, text, 0o644)
}

// warm brings a history's checkpoints into the system's cache, as writing them would.
func warm(dir string) error {
	paths, _ := filepath.Glob(filepath.Join(dir, ".pulumi", "history", "*", "*", "*")) // the pattern is valid
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) realBodies() error {
	return b.realHistory("real", "A large stack of real resources", synthetic.RealBodies)
}

func (b *bench) otherRealBodies() error {
	return b.realHistory("other", "Other real resources", synthetic.OtherRealBodies)
}

func (b *bench) realHistory(name, title string, bodies []string) error {
	backend, err := b.generateReal(name, bodies, realCheckpoint, largeShape.Versions)
	if err != nil {
		return err
	}
	defer b.discard(backend.Dir)
	const ingestTarget, indexTarget = 4, 5
	scan, err := b.openHistory(title, backend, ingestTarget, indexTarget)
	if err != nil {
		return err
	}
	t := folder(backend.Dir)
	var found struct{ Flapping []struct{ URN string } }
	answer, err := b.output(t, b.hist, "flapping", "--json")
	if err == nil {
		err = json.Unmarshal(answer, &found)
	}
	if err != nil || len(found.Flapping) == 0 {
		return cmp.Or(err, errors.New("hist found no flap, and the real histories have some"))
	}
	questions := everydayQuestions(found.Flapping[0].URN)
	for i := range questions {
		switch q := &questions[i]; q.args[0] {
		case "drift":
			q.target = 40
		case "doctor":
			q.target, q.memory = 25, 128*megabyte
		default:
			q.target = noTarget
		}
	}
	return b.askAll(t, scan, questions)
}

func (b *bench) realGrowth() error {
	const checkpointBytes, versions = realCheckpoint / 3, 300
	columns := []string{"First `ingest`", "`drift`", "`doctor --offline`"}
	var rows [][]string
	var base []cost
	for i, factor := range []struct{ resources, versions int }{{1, 1}, {1, 10}, {10, 1}} {
		backend, err := b.generateReal(fmt.Sprint("real-growth-", i), synthetic.RealBodies, factor.resources*checkpointBytes, factor.versions*versions)
		if err != nil {
			return err
		}
		t, costs := folder(backend.Dir), make([]cost, len(columns))
		var failures [3]error
		costs[0], failures[0] = b.firstIngest(t)
		costs[1], failures[1] = b.time(t, "drift")
		costs[2], failures[2] = b.time(t, "doctor", "--offline")
		b.discard(backend.Dir)
		if err := errors.Join(failures[:]...); err != nil {
			return err
		}
		if base == nil {
			base = costs
		}
		name := fmt.Sprintf("%d by %d", backend.Resources, backend.Versions)
		row, hungriest := []string{name, size(backend.Bytes)}, cost{}
		for at, c := range costs {
			growth := c.over(base[at])
			row = append(row, b.judge(name+": "+columns[at], fmt.Sprintf("%s (%s)", c, times(growth)), growth <= tenfold))
			hungriest.Peak = max(hungriest.Peak, c.Peak)
		}
		rows = append(rows, append(row, b.memory(name, hungriest)))
	}
	b.table("Growth of real resources", fmt.Sprintf("Ten times the versions, or ten times the resources, may cost at most %g× as much.", tenfold),
		slices.Concat([]string{"Resources by versions", "Checkpoints"}, columns, []string{"Highest peak"})...)
	for _, row := range rows {
		b.row(row...)
	}
	return nil
}
