package index_test

import (
	"fmt"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testindex"
)

// reencrypted ingests, one version at a time, a resource whose secret has each of some plaintexts
// in turn, as compareSecrets reads them.
func reencrypted(t *testing.T, plaintexts ...string) (index.Dir, index.Stack) {
	backend, dir := testbackend.New(t, t.TempDir()), newDir(t)
	for i, plaintext := range plaintexts {
		backend.Up(resource{Name: "db", Inputs: props{"password": testbackend.Secret(fmt.Sprint(plaintext, noise(i, 40)))}})
		ingested(t, dir, backend.Dir)
	}
	return dir, onlyStack(t, dir)
}

func TestNewCiphertextMakesNoRow(t *testing.T) {
	once, _ := reencrypted(t, "one")
	often, _ := reencrypted(t, "one", "one", "one", "one")
	if got, want := countRows(t, often), countRows(t, once); got != want {
		t.Errorf("got %d rows, want %d", got, want)
	}
}

func TestTheKeyLaterShowsAChangeOfCiphertextAlone(t *testing.T) {
	dir, stack := reencrypted(t, "one", "one", "two", "two")
	changedAt := func() (labels []string) {
		view(t, dir, stack, func(r *index.Reader) {
			for _, v := range r.Versions() {
				if v.Tally.Changed > 0 {
					labels = append(labels, v.Label)
				}
			}
		})
		return labels
	}
	before := changedAt()
	alter(t, dir, stack, compareSecrets(t))
	if got := fmt.Sprint(before, changedAt()); got != "[] [3]" {
		t.Errorf("got changes at %s", got)
	}
}

func TestTimelinesAndSearchesReadNoCiphertext(t *testing.T) {
	dir, stack := reencrypted(t, "one", "one")
	must(t, testindex.Destroy(stack.Path, "ciphertexts", ""))
	view(t, dir, stack, func(r *index.Reader) {
		rows := r.RowsWhere(func([]byte) bool { return true })
		for _, id := range r.Identities() {
			if events := r.Timeline(id); len(events) != 1 || !rows.Has(events[0].After) || r.WithoutCiphertext(events[0].After).URN != id.URN() {
				t.Errorf("%s has %+v", id.URN(), events)
			}
		}
	})
	if _, err := testindex.Facts(dir, stack); !isDamage(err) {
		t.Errorf("the states gave %v", err)
	}
}
