package pages

import "bytes"

// Use holds what a file says of which pages are in use. Each list is nil if it is unreadable.
type Use struct {
	// A commit says it twice: by its trees, and by its list of free pages.
	Tree, Unfree []bool
	// UnfreeBefore is of the commit before.
	UnfreeBefore []bool
	LostHeader   bool
}

// Survey reads a whole file that may be damaged.
func Survey(data []byte, pageSize int) Use {
	file := bytes.NewReader(data)
	headers := readHeaders(file, pageSize, mendHeader)
	use := Use{LostHeader: len(headers) < 2}
	if len(headers) > 0 {
		if m := newMap(file, pageSize, headers[0]); m.findBuckets() == nil && m.verifyBuckets() == nil {
			use.Tree = m.taken
		}
		use.Unfree = unfreePages(newMap(file, pageSize, headers[0]))
	}
	if len(headers) > 1 {
		use.UnfreeBefore = unfreePages(newMap(file, pageSize, headers[1]))
	}
	return use
}

func unfreePages(m *Map) []bool {
	if m.TakeFree() != nil {
		return nil
	}
	unfree := make([]bool, len(m.taken))
	for id, free := range m.taken {
		unfree[id] = !free
	}
	return unfree
}
