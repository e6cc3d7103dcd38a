package ingest_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/testing/earlyenv"
)

// environAfterImports is taken before TestMain changes it.
var environAfterImports = os.Environ()

func TestImportLeavesTheEnvironmentAlone(t *testing.T) {
	const only = "IMPORT_TEST=child"
	if os.Getenv("IMPORT_TEST") != "" {
		fmt.Println(earlyenv.Environ, environAfterImports)
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = []string{only}
	out, err := child.CombinedOutput()
	got, _, _ := strings.Cut(string(out), "\n")
	if want := fmt.Sprint(child.Environ(), child.Environ()); err != nil || got != want {
		t.Errorf("during and after the imports the environment was %s, want %s (%v)", got, want, err)
	}
}
