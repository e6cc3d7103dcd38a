package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/stackhist/hist/internal/testing/cloudmock"
	"github.com/stackhist/hist/internal/testing/synthetic"
)

const latency = 50 * time.Millisecond

// cloudOf serves a history as Pulumi Cloud would. The states stay on disk.
func cloudOf(backend *synthetic.Backend) (*cloudmock.Server, error) {
	mock := cloudmock.New()
	mock.Configure(cloudmock.Settings{Latency: latency})
	stack := mock.Create(cloudmock.User + "/" + backend.Stack())
	for version := 1; version <= backend.Versions; version++ {
		_, record := backend.Files(version)
		update := cloudmock.Update{ResourceCount: backend.Resources}
		text, err := os.ReadFile(record)
		if err == nil {
			err = json.Unmarshal(text, &update)
		}
		if err != nil {
			return nil, err
		}
		stack.Add(update)
	}
	mock.Fail(cloudmock.Fault{Match: "/export/", Handler: func(w http.ResponseWriter, r *http.Request) {
		version, _ := strconv.Atoi(path.Base(r.URL.Path)) // 0 has no file
		w.Header().Set("Content-Type", "application/json")
		if err := backend.Export(w, version); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}})
	return mock, nil
}

func (b *bench) remote() error {
	defer func(byCPU bool) { b.byCPU = byCPU }(b.byCPU)
	b.byCPU = false // waiting is what is measured
	backend, err := b.largeBackend()
	if err != nil {
		return err
	}
	mock, err := cloudOf(backend)
	if err != nil {
		return err
	}
	var turn sync.Mutex
	usual := httptest.NewServer(mock)
	defer usual.Close()
	serial := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		turn.Lock()
		defer turn.Unlock()
		mock.ServeHTTP(w, r)
	}))
	defer serial.Close()

	b.progress("ingesting from a mock of Pulumi Cloud")
	t := target{url: usual.URL, index: filepath.Join(b.dir, "remote")}
	together, err := b.firstIngest(t, backend.Stack())
	if err == nil {
		err = b.checkFindings(t, backend.Planted)
	}
	if err != nil {
		return err
	}
	inTurn, err := b.once(target{url: serial.URL, index: filepath.Join(b.dir, "serial")}, b.hist, "ingest", backend.Stack())
	if err != nil {
		return err
	}
	b.table("A remote backend", fmt.Sprintf("The made-up history from a mock of Pulumi Cloud on loopback, which shares the cores and adds %v to each request. Times are by the clock.", latency),
		"The server answers", "First `ingest`", "Peak memory", "Speed-up", "Target")
	b.row("one request at a time (one run)", inTurn.String(), b.memory("remote, in turn", inTurn), "", "")
	gain := inTurn.over(together)
	b.row("all at once", together.String(), b.memory("remote", together), b.judge("remote", times(gain), gain >= 8), "8×")
	return nil
}
