package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"tidemark": func() { os.Exit(Run(context.Background(), os.Args[1:], os.Stdout, os.Stderr)) },
	})
}

// TestScripts runs testdata/script/*.txtar. $REPO is the repository's root.
func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }

// runScripts passes the named variables of the environment on to the scripts.
func runScripts(t *testing.T, dir string, variables ...string) {
	t.Helper()
	repository, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", repository)
			for _, name := range variables {
				env.Setenv(name, os.Getenv(name))
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   scriptExits,
			"replace": scriptReplace,
			"shop":    scriptShop,
			"tree":    scriptTree,
			"crlf":    scriptCRLF,
			"body":    scriptBody,
		},
	})
}

// scriptExits is `exits CODE PROGRAM [ARGUMENT...]`.
func scriptExits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARGUMENT...]")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// scriptReplace is `replace FILE OLD NEW`, where \n stands for a line end.
func scriptReplace(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: replace FILE OLD NEW")
	}
	unescape := strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace
	text, old := ts.ReadFile(args[0]), unescape(args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, unescape(args[2]))), 0o666))
}

// scriptShop is `shop DIR`: it copies a project with one contract, sales, into DIR.
func scriptShop(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[0]), os.DirFS("testdata/shop")))
}

// scriptTree is `tree DIR`: it prints each file's path and checksum.
func scriptTree(ts *testscript.TestScript, _ bool, args []string) {
	eachFile(ts, args[0], func(file, text string) {
		fmt.Fprintf(ts.Stdout(), "%s %x\n", file, sha256.Sum256([]byte(text)))
	})
}

// scriptCRLF is `crlf DIR`: it gives every file the line ends of a Windows checkout.
func scriptCRLF(ts *testscript.TestScript, _ bool, args []string) {
	eachFile(ts, args[0], func(file, text string) {
		ts.Check(os.WriteFile(ts.MkAbs(filepath.Join(args[0], file)), []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o666))
	})
}

// scriptBody is `body FILE`: it prints the file without its first line.
func scriptBody(ts *testscript.TestScript, _ bool, args []string) {
	_, body, _ := strings.Cut(ts.ReadFile(args[0]), "\n")
	fmt.Fprint(ts.Stdout(), body)
}

func eachFile(ts *testscript.TestScript, dir string, visit func(file, text string)) {
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(dir)), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			visit(file, ts.ReadFile(filepath.Join(dir, file)))
		}
		return err
	}))
}
