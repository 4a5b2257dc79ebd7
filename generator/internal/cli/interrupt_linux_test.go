package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAnInterruptedValidateLeavesNoRejectedRows(t *testing.T) {
	dir := t.TempDir()
	command := exec.CommandContext(t.Context(), "tidemark", "validate", "testdata/shop/contracts/sales.yml", "/dev/stdin",
		"--rejected", filepath.Join(dir, "rejected.csv"))
	rows, err := command.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	// Far more than the pipe and the reader's first look hold, so that judging
	// has begun. The pipe stays open, and the command waits for more.
	for i := range 50_000 {
		if _, err := fmt.Fprintf(rows, `{"sale_id": "s%d", "sold_at": "yesterday"}`+"\n", i); err != nil {
			t.Fatal(err)
		}
	}
	if begun, err := os.ReadDir(dir); err != nil || len(begun) != 1 {
		t.Fatalf("before the signal the folder holds %v (%v), want one temporary file", begun, err)
	}
	if err := command.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := command.Wait(); err == nil || err.Error() != "signal: terminated" {
		t.Errorf("the command ended with %v, want the signal", err)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("the folder still holds %v (%v)", left, err)
	}
}
