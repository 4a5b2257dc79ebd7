package embedded

import (
	"runtime"
	"syscall"
)

// CapProcessMemory backs up DuckDB's own limit, which does not count what one
// function call builds, such as a string of gigabytes. Past the cap that call
// fails as out of memory. The cap holds for the whole process and its children,
// so it is for a command to set. It is set on Linux only.
func CapProcessMemory() error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_DATA, &limit); err != nil {
		return err
	}
	// Commands open a database for each processor.
	limit.Cur = min(limit.Cur, 3<<30+uint64(runtime.GOMAXPROCS(0))<<27)
	return syscall.Setrlimit(syscall.RLIMIT_DATA, &limit)
}
