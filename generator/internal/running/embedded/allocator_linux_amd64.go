package embedded

// This file has Go compile and link allocator_linux_amd64.cc.

// #cgo LDFLAGS: -Wl,--wrap=duckdb_je_mallctl
import "C"
