package synthetic_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/synthetic"
	"github.com/stackhist/hist/query"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func write(tb testing.TB, shape synthetic.Shape) *synthetic.Backend {
	backend, err := synthetic.Write(tb.TempDir(), shape)
	check(tb, err)
	return backend
}

// ingested returns a function that reads a new index of the backend.
func ingested(tb testing.TB, from *synthetic.Backend) func(func(*query.History) error) {
	backend, err := ingest.Open(tb.Context(), from.Dir)
	check(tb, err)
	defer backend.Close()
	name, err := backend.Find(tb.Context(), from.Stack(), "")
	check(tb, err)
	dir := index.Dir{Path: tb.TempDir()}
	result, err := backend.Ingest(tb.Context(), dir, name, ingest.Options{})
	check(tb, err)
	if result.Added != from.Versions {
		tb.Fatalf("added %d of %d versions: %v", result.Added, from.Versions, result.Damage)
	}
	return func(ask func(*query.History) error) {
		check(tb, query.Read(tb.Context(), dir, result.Stack, query.Options{}, ask))
	}
}

func diagnose(t *testing.T, backend *synthetic.Backend) (d *query.Diagnosis) {
	ingested(t, backend)(func(h *query.History) (err error) {
		d, err = h.Doctor(query.Filter{})
		return err
	})
	return d
}

func counts(d *query.Diagnosis) synthetic.Planted {
	return synthetic.Planted{Refs: len(d.Refs), Flapping: len(d.Flapping), Drift: len(d.Drift), Replacements: len(d.Replacements.Replacements)}
}

// A benchmark of a shape that hist misreads would time the wrong work.
func TestEachShapeHoldsWhatItsNameSays(t *testing.T) {
	const services, members = 48, 40
	for twist, want := range map[synthetic.Twist]synthetic.Planted{
		synthetic.Indented:          {},
		synthetic.Upgrades:          {},
		synthetic.ShiftingPositions: {},
		synthetic.LongList:          {Flapping: 2},
		synthetic.ListDrift:         {Drift: members},
		synthetic.MassDrift:         {Drift: 2 * services},
		synthetic.MassDeletion:      {Drift: services},
		synthetic.WideCascade:       {Replacements: services},
		synthetic.Churn:             {Replacements: 6 * services},
		synthetic.DeepCascade:       {Replacements: services},
	} {
		if got := counts(diagnose(t, write(t, synthetic.Shape{Twist: twist, Resources: services + 2, Versions: 7, Size: members}))); got != want {
			t.Errorf("twist %d: got %+v, want %+v", twist, got, want)
		}
	}
	everyday := write(t, synthetic.Shape{Resources: 100, Versions: 45, Gzip: true})
	if got := counts(diagnose(t, everyday)); got != everyday.Planted || got.Refs*got.Flapping*got.Drift*got.Replacements == 0 {
		t.Errorf("got %+v, want %+v", got, everyday.Planted)
	}
}

func TestAHugePropertyChangesInEachUpdate(t *testing.T) {
	backend := write(t, synthetic.Shape{Twist: synthetic.HugeProperty, Resources: 50, Versions: 6, Size: 100_000})
	ingested(t, backend)(func(h *query.History) error {
		blame, err := h.Blame(query.Filter{Resource: backend.Busiest()}, "specification")
		if err == nil && len(blame.Properties) != 2*5 { // input and output; version 5 is a refresh
			t.Errorf("got %d values", len(blame.Properties))
		}
		return err
	})
	var export bytes.Buffer
	check(t, backend.Export(&export, 6))
	if !json.Valid(export.Bytes()) || export.Len() < 2*backend.Size {
		t.Errorf("the export is invalid, or has only %d bytes", export.Len())
	}
}

func TestCopiesOfRealStacksAreSoundAndTheirOwn(t *testing.T) {
	backend, err := synthetic.WriteReal(t.TempDir(), synthetic.RealBodies, 300_000, 40)
	check(t, err)
	d := diagnose(t, backend)
	shared := slices.ContainsFunc(d.Hazards, func(h *query.Hazard) bool { return h.Kind == query.SharedID })
	if len(d.Refs) > 0 || shared || len(d.Drift) == 0 {
		t.Errorf("%d broken references, %d drifts, shared ids: %v", len(d.Refs), len(d.Drift), shared)
	}
}

func TestAPreviewIsWholeAndOfPlainChanges(t *testing.T) {
	backend := write(t, synthetic.Shape{Resources: 50, Versions: 6})
	message, err := query.ReadMessage(bytes.NewReader(backend.Preview(4, 2)))
	check(t, err)
	check(t, message.WholePreview())
	ingested(t, backend)(func(h *query.History) error {
		review, err := h.Review(message)
		check(t, err)
		isOther := func(s *query.ReviewedStep) bool { return s.Verdict != "change" || len(s.Paths) != 3 }
		if len(review.Steps) != 4 || slices.ContainsFunc(review.Steps, isOther) {
			t.Errorf("got %d steps, the first %+v", len(review.Steps), review.Steps[0])
		}
		return nil
	})
}

func TestALongChainStopsNestingAndLosesNoLink(t *testing.T) {
	d := diagnose(t, write(t, synthetic.Shape{Twist: synthetic.DeepCascade, Resources: 50, Versions: 3}))
	var chain []query.URN
	var walk func(node *query.Node, above query.URN, depth int)
	walk = func(node *query.Node, above query.URN, depth int) {
		if node.Follows != "" {
			above = node.Follows
		}
		if depth > 12 || len(chain) > 0 && above != chain[len(chain)-1] {
			t.Errorf("%s follows %s at depth %d", node.URN, above, depth)
		}
		chain = append(chain, node.URN)
		for _, child := range node.Children {
			walk(child, node.URN, depth+1)
		}
	}
	walk(d.Cascades[0].Root, "", 0)
	last := d.Replacements.Replacements[47]
	if len(chain) != 48 || last.RootURN != chain[0] || len(last.Evidence) != 12+2 {
		t.Errorf("%d resources; the last has root %s and cites %v", len(chain), last.RootURN, last.Evidence)
	}
}
