package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/testing/synthetic"
)

// What "flat" allows for ten times the versions. Listing ten times the files is not free, and the
// short history ends before it has filled one commit.
const (
	flatTime   = 2.0
	flatMemory = 1.5
	// tenfold is what a first ingest may take for ten times the bytes.
	tenfold = 12.0
)

type growthCosts struct {
	bytes                        int64
	first, nothing, one, blaming cost
}

func (b *bench) growthOf(shape synthetic.Shape) (g growthCosts, err error) {
	backend, err := b.generate(fmt.Sprintf("growth-%dx%d", shape.Resources, shape.Versions), shape)
	if err != nil {
		return g, err
	}
	defer b.discard(backend.Dir)
	t := folder(backend.Dir)
	g.bytes = backend.Bytes
	var errs [4]error
	g.first, errs[0] = b.firstIngest(t)
	g.nothing, errs[1] = b.time(t, "ingest")
	g.blaming, errs[2] = b.time(t, "blame", backend.Ordinary())
	g.one, errs[3] = b.repeat(t, func() error { defer flushDisk(); return backend.Add(1) }, "ingest")
	return g, errors.Join(errs[:]...)
}

func (b *bench) growth() error {
	shapes := []synthetic.Shape{{Resources: 500, Versions: 300}, {Resources: 500, Versions: 3000}, {Resources: 5000, Versions: 300}}
	all := make([]growthCosts, len(shapes))
	for i, shape := range shapes {
		var err error
		if all[i], err = b.growthOf(shape); err != nil {
			return err
		}
	}
	b.table("Growth of made-up resources", fmt.Sprintf("Targets: a first ingest of ten times the bytes takes at most %g× as long. With ten times the versions, memory grows at most %g× and the other times at most %g×.",
		tenfold, flatMemory, flatTime), "Resources by versions", "Checkpoints", "First `ingest`", "Its peak memory", "Nothing new", "One new version", "`blame`")
	base := all[0]
	for i, g := range all {
		name := fmt.Sprintf("%d by %d", shapes[i].Resources, shapes[i].Versions)
		sameStack := shapes[i].Resources == shapes[0].Resources
		flat := func(what string, c, before cost) string {
			return b.judge(name+": "+what, c.String(), !sameStack || c.over(before) <= flatTime)
		}
		b.row(name, size(g.bytes),
			b.judge(name+": first ingest", fmt.Sprintf("%s (%s)", g.first, times(g.first.over(base.first))), g.first.over(base.first) <= tenfold),
			b.judge(name+": memory", b.memory(name, g.first), !sameStack || float64(g.first.Peak) <= flatMemory*float64(base.first.Peak)),
			flat("nothing new", g.nothing, base.nothing), flat("one new version", g.one, base.one), flat("blame", g.blaming, base.blaming))
	}
	return nil
}

var unkind = []struct {
	name, folder string
	shape        synthetic.Shape
}{
	{"indented, 1500 by 100", "indented", synthetic.Shape{Twist: synthetic.Indented, Resources: 1500, Versions: 100}},
	{"10 provider upgrades, 1500 by 100", "upgrades", synthetic.Shape{Twist: synthetic.Upgrades, Resources: 1500, Versions: 100}},
	{"source positions shift, 1500 by 100", "positions", synthetic.Shape{Twist: synthetic.ShiftingPositions, Resources: 1500, Versions: 100}},
	{"a 5 MB property edited, 50 versions", "huge", synthetic.Shape{Twist: synthetic.HugeProperty, Resources: 50, Versions: 50, Size: 5_000_000}},
	{"two lists of 10,000 shuffled, 50 versions", "list", synthetic.Shape{Twist: synthetic.LongList, Resources: 50, Versions: 50, Size: 10_000}},
	{"a refresh changes 10,000 list members", "members", synthetic.Shape{Twist: synthetic.ListDrift, Resources: 50, Versions: 7, Size: 10_000}},
	{"the same three times, so that they flap", "flaps", synthetic.Shape{Twist: synthetic.ListDrift, Resources: 50, Versions: 17, Size: 10_000}},
	{"a refresh changes all of 5000", "drift", synthetic.Shape{Twist: synthetic.MassDrift, Resources: 5000, Versions: 7}},
	{"a refresh deletes all of 5000", "deletion", synthetic.Shape{Twist: synthetic.MassDeletion, Resources: 5000, Versions: 7}},
	{"a provider replaces all of 5000", "wide", synthetic.Shape{Twist: synthetic.WideCascade, Resources: 5000, Versions: 7}},
	{"a chain of 5000 is replaced", "deep", synthetic.Shape{Twist: synthetic.DeepCascade, Resources: 5000, Versions: 7}},
}

// notQuadratic lies between 4 and 16, which is what four times the size costs if time is linear or quadratic.
const notQuadratic = 8

var unkindColumns = []string{"`ingest`", "`blame`", "`flapping`", "`drift`", "`diff`", "`why`", "`doctor`"}

func (b *bench) unkindCosts(name string, shape synthetic.Shape) ([]cost, error) {
	backend, err := b.generate(name, shape)
	if err != nil {
		return nil, err
	}
	defer b.discard(backend.Dir)
	t := folder(backend.Dir)
	c, err := b.firstIngest(t)
	costs := []cost{c}
	for _, args := range [][]string{{"blame", backend.Busiest()}, {"flapping"}, {"drift"}, {"diff", "1", "5"}, {"why"}, {"doctor", "--offline"}} {
		if err == nil {
			c, err = b.time(t, args...)
			costs = append(costs, c)
		}
	}
	return costs, err
}

func (b *bench) unkindShapes() error {
	var rows [][]string
	for _, u := range unkind {
		quarter := u.shape
		if quarter.Size /= 4; quarter.Size == 0 {
			quarter.Resources /= 4
		}
		small, err := b.unkindCosts(u.folder+"-quarter", quarter)
		if err != nil {
			return err
		}
		full, err := b.unkindCosts(u.folder, u.shape)
		if err != nil {
			return err
		}
		row, hungriest := []string{u.name}, cost{}
		for i, c := range full {
			growth := c.over(small[i])
			row = append(row, b.judge(u.name+": "+unkindColumns[i], fmt.Sprintf("%s (%s)", c, times(growth)), growth < notQuadratic))
			hungriest.Peak = max(hungriest.Peak, c.Peak)
		}
		rows = append(rows, append(row, b.memory(u.name, hungriest)))
	}
	b.table("Unkind shapes", fmt.Sprintf("In brackets: against a quarter of the resources, bytes or members. Linear is 4×, quadratic 16×, and the target under %d×.", notQuadratic),
		slices.Concat([]string{"Shape"}, unkindColumns, []string{"Highest peak"})...)
	for _, row := range rows {
		b.row(row...)
	}
	return nil
}
