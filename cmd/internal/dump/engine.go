package dump

import (
	"time"

	"github.com/stackhist/hist/query"
)

// runColumns say which run a row is of.
type runColumns struct {
	head
	Preview int        `json:"preview"`
	Kind    string     `json:"kind"`
	EndedAt *time.Time `json:"ended_at"`
}

type previewRow struct {
	runColumns
	originColumns
	Whole bool `json:"whole"`
}

type stepRow struct {
	runColumns
	resourceColumns
	Op       string `json:"op"`
	Failed   bool   `json:"failed"`
	Path     string `json:"path"`
	Asked    bool   `json:"asked"`
	Replaces bool   `json:"replaces"`
}

type errorRow struct {
	runColumns
	resourceColumns
	Message string `json:"message"`
}

func (w *writer) engineRun(run *query.EngineRun) error {
	columns := func(kind string) runColumns {
		return runColumns{w.head(kind, run.Version, run.Ordinal), run.Preview, run.Kind, orNull(run.Time)}
	}
	if run.Preview > 0 {
		w.write(previewRow{columns(Previews), originOf(run.Update), run.Whole})
	}
	for _, step := range run.Steps {
		for _, p := range orOneEmpty(step.Paths) {
			w.write(stepRow{columns(Steps), resourceOf(step.URN), step.Op, step.Failed, p.Path, p.Asked, p.Replaces})
		}
	}
	for _, e := range run.Errors {
		w.write(errorRow{columns(Errors), resourceOf(e.URN), e.Message})
	}
	return w.failed
}
