package synthetic_test

import (
	"bytes"
	"testing"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/synthetic"
	"github.com/stackhist/hist/query"
)

// The hot paths, side by side since they share their histories.

func shapes(b *testing.B, versions int, run func(*testing.B, synthetic.Shape)) {
	for _, c := range []struct {
		name  string
		shape synthetic.Shape
	}{
		{"everyday", synthetic.Shape{Resources: 1500}},
		{"indented", synthetic.Shape{Resources: 1500, Twist: synthetic.Indented}},
		{"positions", synthetic.Shape{Resources: 1500, Twist: synthetic.ShiftingPositions}},
		{"huge", synthetic.Shape{Resources: 50, Twist: synthetic.HugeProperty, Size: 1 << 20}},
		{"list", synthetic.Shape{Resources: 50, Twist: synthetic.LongList, Size: 10_000}},
	} {
		c.shape.Versions = versions
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			run(b, c.shape)
		})
	}
}

// neighbours returns a shape's first two checkpoints.
func neighbours(shape synthetic.Shape) (texts [2][]byte) {
	h := synthetic.New(shape)
	for i := range texts {
		h.Next()
		texts[i] = h.AppendCheckpoint(nil)
	}
	return texts
}

func scanned(b *testing.B, shape synthetic.Shape) (snapshots [2]*state.Snapshot) {
	var scanner checkpoint.Scanner
	for i, text := range neighbours(shape) {
		var err error
		snapshots[i], err = scanner.Scan(text)
		check(b, err)
	}
	return snapshots
}

func BenchmarkScanNeighbour(b *testing.B) {
	shapes(b, 2, func(b *testing.B, shape synthetic.Shape) {
		texts := neighbours(shape)
		b.SetBytes(int64(len(texts[0])))
		var scanner checkpoint.Scanner
		for i := 0; b.Loop(); i++ {
			_, err := scanner.Scan(texts[i%2])
			check(b, err)
		}
	})
}

func BenchmarkScanFirst(b *testing.B) {
	shapes(b, 2, func(b *testing.B, shape synthetic.Shape) {
		text := neighbours(shape)[0]
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			_, err := checkpoint.Parse(text)
			check(b, err)
		}
	})
}

func BenchmarkDiff(b *testing.B) {
	shapes(b, 2, func(b *testing.B, shape synthetic.Shape) {
		snapshots := scanned(b, shape)
		before := snapshots[0].Live()
		for b.Loop() {
			for _, r := range snapshots[1].Resources {
				if diff.MayDiffer(before[r.URN], r) {
					diff.Resources(before[r.URN], r, nil)
				}
			}
		}
	})
}

func BenchmarkIntegrity(b *testing.B) {
	snapshots := scanned(b, synthetic.Shape{Resources: 1500})
	var checker integrity.Checker
	for i := 0; b.Loop(); i++ {
		checker.Check(snapshots[i%2])
	}
}

func BenchmarkIngest(b *testing.B) {
	shapes(b, 50, func(b *testing.B, shape synthetic.Shape) {
		backend := write(b, shape)
		b.SetBytes(backend.Bytes)
		for b.Loop() {
			ingested(b, backend)
		}
	})
}

func BenchmarkQuery(b *testing.B) {
	backend := write(b, synthetic.Shape{Resources: 500, Versions: 300})
	read := ingested(b, backend)
	run := func(name string, ask func(*query.History) (any, error)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				read(func(h *query.History) error {
					_, err := ask(h)
					return err
				})
			}
		})
	}
	run("blame", func(h *query.History) (any, error) { return h.Blame(query.Filter{Resource: backend.Busiest()}, "") })
	run("doctor", func(h *query.History) (any, error) { return h.Doctor(query.Filter{}) })
	run("diff", func(h *query.History) (any, error) { return h.Diff("1", "latest", query.Filter{}) })
	run("search", func(h *query.History) (any, error) { return h.Search(synthetic.CommonText, query.Filter{}) })
}

// BenchmarkReview takes a --diff of 10 MB through the parser, and then through the judge.
func BenchmarkReview(b *testing.B) {
	backend := write(b, synthetic.Shape{Resources: 5000, Versions: 6})
	text, read := backend.Preview(1400, 102), ingested(b, backend)
	parse := func(b *testing.B) *query.Message {
		message, err := query.ReadMessage(bytes.NewReader(text))
		check(b, err)
		return message
	}
	b.Run("parse", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			parse(b)
		}
	})
	b.Run("judge", func(b *testing.B) {
		message := parse(b)
		for b.Loop() {
			read(func(h *query.History) error {
				_, err := h.Review(message)
				return err
			})
		}
	})
}
