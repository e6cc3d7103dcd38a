package cli

import "golang.org/x/sys/windows"

const errPipeClosing = windows.ERROR_NO_DATA

// enableColor asks the console to act on escape codes, which old ones cannot.
func enableColor(fd int) bool {
	var mode uint32
	return windows.GetConsoleMode(windows.Handle(fd), &mode) == nil &&
		windows.SetConsoleMode(windows.Handle(fd), mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
