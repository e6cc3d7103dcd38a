package store

import "golang.org/x/sys/unix"

// releaseMap takes the file's pages out of the process's resident memory, which would otherwise
// grow with the index. They stay in the system's cache, and come back on their next use.
func (f *File) releaseMap() {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, f.db.Info().Data, uintptr(f.tx.Size()), unix.MADV_DONTNEED) // it is only advice
}
