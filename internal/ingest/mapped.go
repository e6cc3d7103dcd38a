package ingest

import (
	"os"
	"runtime/debug"

	"github.com/stackhist/hist/internal/ingest/source"
)

// A checkpoint in a local folder is mapped into memory, since copying it would take longer than all
// that is done with it. Pulumi never writes such a file again, but another program could. What was read
// from a map is therefore used only if the file has not changed meanwhile.

// mapping is a file in memory. The zero value is none.
type mapping struct {
	data []byte
	path string
	info os.FileInfo
}

func mapState(entry source.Entry) mapping {
	if !entry.Local {
		return mapping{}
	}
	info, err := os.Stat(entry.Name)
	if err != nil || !info.Mode().IsRegular() || info.Size() < worthMapping || info.Size() > source.MaxBytes {
		return mapping{}
	}
	return mapping{mapFile(entry.Name, info.Size()), entry.Name, info}
}

const worthMapping = 256 << 10

// read runs a function that reads the map, and reports whether it saw the file as it was when it was mapped.
func (m mapping) read(do func()) (ok bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		now, err := os.Stat(m.path)
		ok = cause == nil && err == nil && now.Size() == m.info.Size() && now.ModTime().Equal(m.info.ModTime())
	}()
	do()
	return
}

func (m *mapping) close() {
	if m.data != nil {
		unmapFile(m.data)
	}
	*m = mapping{}
}
