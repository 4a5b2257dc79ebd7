//go:build !cgo

package embedded

// Open returns ErrNeedsFullBuild.
func Open(map[string]string, ...Option) (Target, error) { return nil, ErrNeedsFullBuild }
