// Package pages reads bbolt's file format without bbolt, to verify the structure of a file.
//
// bbolt trusts its pages. One flipped bit in them can send it round a loop, hide records, show
// records from an earlier commit, or let it write over pages in use. Its own check follows the same
// pointers, in a goroutine whose faults cannot be caught. So pages are read here first, without the
// memory map. The tests of package salvage hold what is known of their format against bbolt itself.
package pages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

// Sizes and flags of bbolt's file format, version 2. It uses the machine's byte order.
const (
	PageHeader   = 16 // id (8), flags (2), count (2), overflow (4)
	ElementSize  = 16
	BucketHeader = 16 // root page (8), sequence (8); a small bucket's only page follows

	BranchFlag   = 0x01
	LeafFlag     = 0x02
	FreeListFlag = 0x10
	longFreeList = 0xffff
	BucketFlag   = 0x01 // of an element

	maxTreeDepth = 64
)

var Native = binary.NativeEndian

// Map verifies the pages of one commit, each at most once.
type Map struct {
	header
	file        io.ReaderAt
	size        int
	taken       []bool
	lostHeader  bool
	freeIsTaken bool
	buckets     map[string][]byte
	// levels holds a buffer for each level of a walk, since fresh memory costs more than the read.
	levels [maxTreeDepth + 1]level
}

type level struct {
	page     []byte
	elements []element
}

func newMap(file io.ReaderAt, pageSize int, h header) *Map {
	m := &Map{header: h, file: file, size: pageSize, taken: make([]bool, max(h.Pages, 2)), buckets: map[string][]byte{}}
	m.taken[0], m.taken[1] = true, true // the headers
	return m
}

// Open starts on the commit that bbolt reads.
func Open(file io.ReaderAt, fileSize int64, pageSize int) (*Map, error) {
	headers := readHeaders(file, pageSize, parseHeader)
	if len(headers) == 0 {
		return nil, errLostHeader
	}
	if pages := headers[0].Pages; pages > uint64(fileSize)/uint64(pageSize) {
		return nil, fmt.Errorf("it is truncated to %d of %d bytes", fileSize, pages*uint64(pageSize))
	}
	m := newMap(file, pageSize, headers[0])
	m.lostHeader = len(headers) < 2
	return m, m.findBuckets()
}

func (m *Map) findBuckets() error {
	_, err := m.walk(m.Root, 0, treeWalk{leaves: true, visit: func(name, value []byte) {
		m.buckets[string(name)] = bytes.Clone(value)
	}})
	return err
}

// read reads the start of a page, into buffer if that has the room.
func (m *Map) read(buffer []byte, id uint64, size int) ([]byte, error) {
	data := slices.Grow(buffer[:0], size)[:size]
	if _, err := m.file.ReadAt(data, int64(id)*int64(m.size)); err != nil {
		return nil, fmt.Errorf("page %d: %w", id, err)
	}
	return data, nil
}

func (m *Map) take(first, count uint64) error {
	if first >= uint64(len(m.taken)) || count > uint64(len(m.taken))-first {
		return fmt.Errorf("page %d lies beyond the end", first)
	}
	for id := first; id < first+count; id++ {
		if m.taken[id] {
			return fmt.Errorf("page %d has two uses", id)
		}
		m.taken[id] = true
	}
	return nil
}

// open takes a page and those that it overflows into. It returns the first, and the size of all.
func (m *Map) open(buffer []byte, id uint64) (page []byte, size int, err error) {
	if err = m.take(id, 1); err == nil {
		page, err = m.read(buffer, id, m.size)
	}
	if err != nil {
		return nil, 0, err
	}
	overflow := uint64(Native.Uint32(page[12:]))
	if Native.Uint64(page) != id || overflow > 0 && m.take(id+1, overflow) != nil {
		return nil, 0, badPage(id)
	}
	return page, int(overflow+1) * m.size, nil
}

func badPage(id uint64) error { return fmt.Errorf("page %d is malformed", id) }

func MissingBucket(name string) error {
	return fmt.Errorf("it has no %q bucket, and may not be a hist index", name)
}

// TakeFree marks the free pages, so that a pointer to one is noticed: they hold older records,
// whose checksums are good.
func (m *Map) TakeFree() error {
	if m.lostHeader {
		return errLostHeader
	}
	page, size, err := m.open(nil, m.FreeList)
	if err == nil && size > len(page) {
		page, err = m.read(page, m.FreeList, size)
	}
	if err != nil {
		return err
	}
	count, ids := uint64(Native.Uint16(page[10:])), page[PageHeader:]
	if count == longFreeList {
		count, ids = Native.Uint64(ids), ids[8:]
	}
	if Native.Uint16(page[8:]) != FreeListFlag || count > uint64(len(ids)/8) {
		return badPage(m.FreeList)
	}
	for i := range count {
		if err := m.take(Native.Uint64(ids[8*i:]), 1); err != nil {
			return fmt.Errorf("list of free pages: %w", err)
		}
	}
	m.freeIsTaken = true
	return nil
}

// VerifyBucket checks a bucket's tree. Without leaves it reads only the branches, a hundredth of it.
func (m *Map) VerifyBucket(name string, leaves bool) (err error) {
	switch value := m.buckets[name]; {
	case len(value) < BucketHeader:
		return MissingBucket(name)
	case Native.Uint64(value) != 0:
		_, err = m.walk(Native.Uint64(value), 0, treeWalk{leaves: leaves})
	default:
		if n, ok := parseNode(value[BucketHeader:], len(value)-BucketHeader, nil); !ok || !n.leaf || n.holdsBucket || BucketHeader+n.end != len(value) {
			err = errors.New("its only page is malformed")
		}
	}
	if err != nil {
		return fmt.Errorf("bucket %q: %w", name, err)
	}
	return nil
}

func (m *Map) verifyBuckets() error {
	for _, name := range slices.Sorted(maps.Keys(m.buckets)) {
		if err := m.VerifyBucket(name, true); err != nil {
			return err
		}
	}
	return nil
}

// VerifyAll checks every page of a new Map: each has exactly one use, or is free.
func (m *Map) VerifyAll(required []string) error {
	for _, name := range required {
		if m.buckets[name] == nil {
			return MissingBucket(name)
		}
	}
	if err := m.TakeFree(); err != nil {
		return err
	}
	if err := m.verifyBuckets(); err != nil {
		return err
	}
	for id, taken := range m.taken {
		if !taken {
			return fmt.Errorf("page %d is neither used nor free", id)
		}
	}
	return nil
}

type treeWalk struct {
	leaves bool
	// visit is set for the root, the only tree that holds buckets.
	visit func(name, value []byte)
	// firstKey is the key under which the parent lists the page.
	firstKey []byte
}

// walk verifies the tree below a page, and reports whether that page is a leaf.
func (m *Map) walk(id uint64, depth int, w treeWalk) (leaf bool, err error) {
	if depth > maxTreeDepth {
		return false, badPage(id)
	}
	spare := &m.levels[depth]
	page, size, err := m.open(spare.page, id)
	if err != nil {
		return false, err
	}
	n, ok := parseNode(page, size, spare.elements)
	*spare = level{page, n.elements}
	if !ok || n.holdsBucket && w.visit == nil || len(n.elements) == 0 && (depth > 0 || !n.leaf) {
		return false, badPage(id)
	}
	needed := n.end
	if n.leaf && w.visit == nil && len(n.elements) > 0 {
		needed = n.elements[0].value
	}
	if needed > len(page) {
		if page, err = m.read(page, id, needed); err != nil {
			return false, err
		}
	}
	if w.firstKey != nil && !bytes.Equal(w.firstKey, page[n.elements[0].key:n.elements[0].value]) {
		return false, fmt.Errorf("page %d does not start with the key that leads to it", id)
	}
	skip := false
	for _, e := range n.elements {
		switch {
		case e.isBucket:
			w.visit(page[e.key:e.value], page[e.value:e.end])
		case n.leaf:
		case skip: // a leaf's siblings are leaves
			err = m.takeLeaf(e.child)
		default:
			w.firstKey = page[e.key:e.value]
			skip, err = m.walk(e.child, depth+1, w)
			skip = skip && !w.leaves
		}
		if err != nil {
			return false, err
		}
	}
	return n.leaf, nil
}

// takeLeaf takes a page without verifying it. If the free pages are not known, it may be an
// earlier branch whose children have been reused, which could close a loop.
func (m *Map) takeLeaf(id uint64) error {
	if err := m.take(id, 1); err != nil || m.freeIsTaken {
		return err
	}
	header, err := m.read(nil, id, PageHeader)
	if err == nil && Native.Uint16(header[8:]) == BranchFlag {
		return badPage(id)
	}
	return err
}

type node struct {
	leaf        bool
	elements    []element
	holdsBucket bool
	end         int
}

// element holds the offsets of a key and its value, and in a branch the page that it leads to.
type element struct {
	key, value, end int
	child           uint64
	isBucket        bool
}

// parseNode reads the table of a branch or leaf. bbolt writes keys and values right after the
// table and without gaps, so a wrong count, offset or length shows.
func parseNode(page []byte, size int, spare []element) (n node, ok bool) {
	if len(page) < PageHeader {
		return n, false
	}
	flags, count := Native.Uint16(page[8:]), int(Native.Uint16(page[10:]))
	n.leaf, n.end = flags == LeafFlag, PageHeader+count*ElementSize
	if !n.leaf && flags != BranchFlag || n.end > len(page) {
		return n, false
	}
	n.elements = slices.Grow(spare[:0], count)[:count]
	clear(n.elements)
	for i := range n.elements {
		at, e := PageHeader+i*ElementSize, &n.elements[i]
		field := func(offset int) int64 { return int64(Native.Uint32(page[at+offset:])) }
		position, keySize, valueSize := field(4), field(8), field(12)
		if n.leaf {
			e.isBucket = field(0)&BucketFlag != 0
			n.holdsBucket = n.holdsBucket || e.isBucket
		} else {
			position, keySize, valueSize, e.child = field(0), field(4), 0, Native.Uint64(page[at+8:])
		}
		if int64(at)+position != int64(n.end) || keySize == 0 || keySize+valueSize > int64(size-n.end) {
			return n, false
		}
		e.key, e.value, e.end = n.end, n.end+int(keySize), n.end+int(keySize+valueSize)
		n.end = e.end
	}
	return n, true
}

// LastKey returns the offset of the last key of a page whose table is sound.
func LastKey(page []byte) (offset int, ok bool) {
	n, ok := parseNode(page, len(page), nil)
	if !ok || len(n.elements) == 0 {
		return 0, false
	}
	return n.elements[len(n.elements)-1].key, true
}
