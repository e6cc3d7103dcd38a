package history

import (
	"testing"
	"time"
)

// A label that was read means the same when it is printed and read again.
func FuzzParseMoment(f *testing.F) {
	for _, seed := range []string{"7", "v07", "6+1", "latest", "latest~2", "2025-03-31", "2025-03-31T10:00:00+02:00", "7d", "9999w", "+1", "latest~-1", ""} {
		f.Add(seed)
	}
	now := time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		m, ok := parseMoment(text, now)
		if !ok {
			return
		}
		if m.back < 0 || m.to.Before(m.from) || m.label != "" && (m.back != 0 || !m.to.IsZero()) {
			t.Fatalf("%q gives %+v", text, m)
		}
		if again, ok := parseMoment(m.label, now); m.label != "" && (!ok || again != m) {
			t.Fatalf("%q gives the label %q, which gives %+v", text, m.label, again)
		}
	})
}
