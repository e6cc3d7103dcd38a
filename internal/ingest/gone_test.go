package ingest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stackhist/hist/internal/testing/cloudmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

func TestALiveStateThatIsGoneAndComesBack(t *testing.T) {
	stack, sst := testbackend.New(t, t.TempDir()), sstStore(t)
	grow(stack, 10, 20)
	for url, live := range map[string]string{stack.URL(): stack.LivePath(), sst: filepath.Join(sst, "app", "shop", "dev.json")} {
		f := newFixture(t)
		wantEqual(t, "at first", f.ingestURL(url, "dev").Stack.LiveGone, false)
		aside := filepath.Join(t.TempDir(), "live")
		check(t, os.Rename(live, aside))
		for _, f := range []*fixture{f, f, newFixture(t)} {
			wantSaid(t, f.ingestURL(url, "dev"), "its live state is gone")
			wantEqual(t, "on the stored label", f.wantStacks("shop/dev")[0].LiveGone, true)
		}
		check(t, os.Rename(aside, live))
		f.ingestURL(url, "dev")
		wantEqual(t, "once it is back", f.wantStacks("shop/dev")[0].LiveGone, false)
	}
}

func TestADestroyedStackHasNoLiveStateToLose(t *testing.T) {
	stack := testbackend.New(t, t.TempDir())
	grow(stack, 10)
	entry := stack.Run(testbackend.Update{Kind: "destroy"})
	writeFile(t, entry.Checkpoint, []byte(`{"version":3,"checkpoint":{"stack":"dev","latest":{"manifest":{}}}}`))
	check(t, os.Remove(stack.LivePath()))
	wantEqual(t, "gone", newFixture(t).ingest(stack).Stack.LiveGone, false)
}

func TestALiveStateThatPulumiCloudLacks(t *testing.T) {
	for name, export := range map[string][]byte{"missing": nil, "null": []byte(`{"version":3,"deployment":null}`)} {
		mock, url := serveCloud(t)
		f, stack := newFixture(t), mock.Create(cloudStack)
		deploy(stack, 1, 2)
		mock.Fail(cloudmock.Fault{Match: "export/2", Status: 404})
		wantEqual(t, "with only a version's state missing", f.ingestURL(url, cloudStack).Stack.LiveGone, false)
		stack.Add(cloudmock.Update{Kind: "import", Export: export})
		wantEqual(t, name, f.ingestURL(url, cloudStack).Stack.LiveGone, true)
		deploy(stack, 3)
		wantEqual(t, "after the next update", f.ingestURL(url, cloudStack).Stack.LiveGone, false)
	}
}
