package index

import "golang.org/x/sys/unix"

// releaseMap takes the file's pages out of the process's resident memory, which would otherwise
// grow with the index. They stay in the system's cache, and come back on their next use.
func (s *store) releaseMap() {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, s.db.Info().Data, uintptr(s.tx.Size()), unix.MADV_DONTNEED) // it is only advice
}
