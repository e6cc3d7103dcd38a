package record

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// unnamedFiles are in no folder, and so are gone with the last process that has them open, however
// that ends. Pulumi reaches them through /proc.
type unnamedFiles struct {
	// door is the descriptor in the path. It is a duplicate of the last of files.
	door  *os.File
	files []*os.File
}

// untouched is what a new file holds. Pulumi empties the file as it opens it, and so gives itself away.
const untouched = "\n"

// newUnnamedFiles returns nil where there is no /proc.
func newUnnamedFiles(dir string) logFiles {
	door, err := os.Open(dir)
	if err != nil {
		return nil
	}
	f := &unnamedFiles{door: door}
	if f.renew() != nil || !f.isUntouched() {
		f.remove()
		return nil
	}
	return f
}

func pathOf(file *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()) }

func (f *unnamedFiles) path() string { return pathOf(f.door) }

func (f *unnamedFiles) isUntouched() bool {
	info, err := os.Stat(f.path())
	return err == nil && info.Size() == int64(len(untouched))
}

// renew puts a new file behind the door.
func (f *unnamedFiles) renew() error {
	file, err := os.CreateTemp("", folderPrefix)
	if err != nil {
		return err
	}
	_, err = file.WriteString(untouched)
	if err = errors.Join(err, os.Remove(file.Name())); err == nil {
		err = unix.Dup3(int(file.Fd()), int(f.door.Fd()), unix.O_CLOEXEC)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	f.files = append(f.files, file)
	return nil
}

func (f *unnamedFiles) setAside() string {
	if f.isUntouched() || f.renew() != nil {
		return ""
	}
	return pathOf(f.files[len(f.files)-2])
}

func (f *unnamedFiles) remove() {
	for _, file := range append(f.files, f.door) {
		_ = file.Close() // nothing is to be kept
	}
}
