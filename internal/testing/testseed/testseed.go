// Package testseed runs property tests that draw the same cases every time.
package testseed

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var fixSeed = sync.OnceValue(func() error {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			return err
		}
	}
	return flag.Set("rapid.nofailfile", "true")
})

// Check is rapid.Check with a fixed seed. -rapid.seed and -rapid.checks draw other and more cases.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if err := fixSeed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}
