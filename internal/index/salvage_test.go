package index_test

import (
	"bytes"
	"encoding/hex"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

var (
	flips = flag.Int("flips", 30, "how many damaged copies of each index to try")
	seed  = flag.Uint64("flip-seed", 1, "which ones")
)

// noise is text that does not compress well.
func noise(seed, size int) string {
	raw := make([]byte, size/2)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(raw) // never fails
	return hex.EncodeToString(raw)
}

// trySeeded damages indexes of several shapes, and logs what came of it.
func trySeeded(t *testing.T, damage func(random *rand.Rand, data []byte) (what string, damaged []byte), want func(*testing.T, string, outcome)) {
	subjects := map[string]func(*testing.T) *subject{
		"aged":  agedFixture,
		"short": func(t *testing.T) *subject { return eventfulFixture(t, 6) },
		"long":  func(t *testing.T) *subject { return eventfulFixture(t, 30) },
		"one commit": func(t *testing.T) *subject {
			return newSubject(t, newFixture(t, testbackend.Recorded(t, "legacy-layout")))
		},
	}
	for name, build := range subjects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, random, counts := build(t), rand.New(rand.NewPCG(*seed, 1)), map[string]int{}
			for range *flips {
				what, data := damage(random, bytes.Clone(s.good))
				got := s.tryDamaged(t, what, data)
				want(t, what, got)
				switch {
				case got.harmless:
					counts["harmless"]++
				case got.lost.None():
					counts["whole after a rebuild"]++
				case got.stillLost.None():
					counts["whole after an ingest"]++
				default:
					counts["pruned versions lost"]++
				}
			}
			t.Log(counts)
			if counts["whole after a rebuild"] == 0 {
				t.Error("nothing was mended")
			}
		})
	}
}

// anyByte picks one in the used part of a file: as often as not, among a page's pointers and counts.
func anyByte(random *rand.Rand, data []byte) int {
	at := random.IntN(len(bytes.TrimRight(data, "\x00")))
	if random.IntN(2) == 0 {
		return at - at%os.Getpagesize() + random.IntN(80)
	}
	return at
}

func TestOneFlippedBitCostsNothing(t *testing.T) {
	t.Parallel()
	trySeeded(t, func(random *rand.Rand, data []byte) (string, []byte) {
		at, bit := anyByte(random, data), random.IntN(8)
		data[at] ^= 1 << bit
		return fmt.Sprintf("bit %d of byte %d", bit, at), data
	}, func(t *testing.T, what string, got outcome) {
		if !got.lost.None() {
			t.Fatalf("%s: %v cost %+v", what, got.problems, got.lost)
		}
	})
}

func TestWorseDamageCostsOnlyWhatIsNamed(t *testing.T) {
	t.Parallel()
	page := os.Getpagesize()
	trySeeded(t, func(random *rand.Rand, data []byte) (string, []byte) {
		at := anyByte(random, data)
		start := at - at%page
		switch random.IntN(6) {
		case 0:
			clear(data[start:][:page])
			return fmt.Sprint("zeros in the page at ", start), data
		case 1:
			from := anyByte(random, data) / page * page
			copy(data[start:][:page], data[from:])
			return fmt.Sprint("the page at ", from, " written to ", start), data
		case 2:
			return fmt.Sprint("cut to ", at), data[:at]
		case 3:
			for range 8 {
				data[anyByte(random, data)] ^= 1 << random.IntN(8)
			}
			return fmt.Sprint("eight flips after drawing ", at), data
		}
		copy(data[at:], noise(at, 2+random.IntN(40)))
		return fmt.Sprint("noise at ", at), data
	}, func(*testing.T, string, outcome) {})
}
