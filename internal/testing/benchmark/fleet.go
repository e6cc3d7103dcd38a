package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/stackhist/hist/internal/testing/synthetic"
)

const (
	fleetStacks = 1000
	// linear is what four times the stacks may cost.
	linear = 5
)

var fleetShape = synthetic.Shape{Resources: 50, Versions: 15}

func (b *bench) addStacks(dir string, from, to int) error {
	b.progress("writing stacks %d to %d", from+1, to)
	defer flushDisk()
	shape := fleetShape
	for i := from; i < to; i++ {
		shape.Project = fmt.Sprint("project", i)
		if _, err := synthetic.Write(dir, shape); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) fleet() error {
	dir := filepath.Join(b.dir, "fleet")
	defer b.discard(dir)
	t := folder(dir)
	var ingests []cost
	written := 0
	for _, stacks := range []int{fleetStacks / 4, fleetStacks} {
		if err := b.addStacks(dir, written, stacks); err != nil {
			return err
		}
		c, err := b.firstIngest(t, "--all-stacks")
		if err != nil {
			return err
		}
		ingests, written = append(ingests, c), stacks
	}
	offline, offlineErr := b.time(t, "doctor", "--all-stacks", "--offline")
	online, onlineErr := b.time(t, "doctor", "--all-stacks")
	if err := errors.Join(offlineErr, onlineErr, b.checkFleet(t)); err != nil {
		return err
	}
	b.table("A fleet", fmt.Sprintf("%d stacks of %d resources by %d versions. Each command has `--all-stacks`, but for `deps`.",
		fleetStacks, fleetShape.Resources, fleetShape.Versions), "Command", "Time", "Peak memory", "Ratio", "Target")
	plain := func(what string, c cost) { b.row(what, c.String(), b.memory("fleet: "+what, c), "", "") }
	against := func(what string, c, other cost, target float64, otherName string) {
		ratio, goal := b.atMost("fleet: "+what, c, other, target, otherName)
		b.row(what, c.String(), b.memory("fleet: "+what, c), ratio, goal)
	}
	plain("first `ingest` of a quarter", ingests[0])
	against("first `ingest`", ingests[1], ingests[0], linear, "the quarter")
	plain("`doctor --offline`", offline)
	against("`doctor`, nothing new", online, offline, 3, "offline")
	const all = "--all-stacks"
	for _, args := range [][]string{{"flapping", all}, {"drift", all}, {"refs", all}, {"search", all, "app-00007:r"}, {"providers", all}, {"deps"}} {
		c, err := b.time(t, args...)
		if err != nil {
			return err
		}
		against("`"+args[0]+"`", c, offline, 2, "offline")
	}
	return nil
}

// checkFleet requires that each planted flap is found in every stack.
func (b *bench) checkFleet(t target) error {
	var found struct{ Patterns []struct{ Stacks []string } }
	answer, err := b.output(t, b.hist, "flapping", "--all-stacks", "--json")
	if err == nil {
		err = json.Unmarshal(answer, &found)
	}
	if err == nil && len(found.Patterns) == 0 {
		err = errors.New("hist found no pattern of flaps")
	}
	for _, pattern := range found.Patterns {
		if len(pattern.Stacks) != fleetStacks {
			return fmt.Errorf("hist found a flap in %d of %d stacks", len(pattern.Stacks), fleetStacks)
		}
	}
	return err
}
