package index

import (
	"context"
	"runtime"

	"github.com/stackhist/hist/internal/work"
)

// sealer compresses records on other cores. The zero value is ready to use.
type sealer struct {
	// waiting are handed over together, so that a core keeps the compressor's tables in its cache.
	waiting, started []*unsealed
	group            *work.Group
}

type unsealed struct {
	bucket bucket
	// value is the payload until it is sealed.
	key, value []byte
	// counted is what the batch has been told that it will take.
	counted int
}

const (
	sealedTogether   = 32
	usualCompression = 4
)

// put keeps payload. The batch has the record only after finish.
func (s *sealer) put(w *batch, b bucket, key, payload []byte) {
	record := &unsealed{b, key, payload, 1 + len(payload)/usualCompression}
	w.bytes += record.counted
	s.waiting = append(s.waiting, record)
	if len(s.waiting) < sealedTogether {
		return
	}
	if s.group == nil {
		s.group, _ = work.NewGroup(context.Background(), runtime.GOMAXPROCS(0))
	}
	records := s.waiting
	s.waiting, s.started = nil, append(s.started, records...)
	s.group.Go(func() error {
		sealAll(records)
		return nil
	})
}

func sealAll(records []*unsealed) {
	for _, r := range records {
		r.value = seal(r.bucket, r.key, r.value)
	}
}

func (s *sealer) finish(w *batch) {
	sealAll(s.waiting)
	if s.group != nil {
		_ = s.group.Wait() // nothing fails
	}
	for _, r := range append(s.started, s.waiting...) {
		w.bytes -= r.counted
		w.set(r.bucket, r.key, r.value)
	}
	*s = sealer{}
}
