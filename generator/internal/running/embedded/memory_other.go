//go:build !linux

package embedded

// CapProcessMemory does nothing here: only Linux enforces such a limit.
func CapProcessMemory() error { return nil }
