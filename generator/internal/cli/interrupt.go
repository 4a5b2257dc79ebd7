package cli

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// onInterrupt runs cleanUp before Ctrl-C or a request to terminate ends the
// process, until stop is called. It does not wait for the command to notice,
// because that may be blocked on a pipe.
func onInterrupt(cleanUp func()) (stop func()) {
	signals, finished := make(chan os.Signal, 1), make(chan struct{})
	for _, ending := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		if !signal.Ignored(ending) {
			signal.Notify(signals, ending)
		}
	}
	go func() {
		defer close(finished)
		if received, ok := <-signals; ok {
			cleanUp()
			signal.Stop(signals)
			endBy(received)
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
		<-finished
	}
}

// endBy lets the signal end the process, so that a shell stops its loop too.
func endBy(received os.Signal) {
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(received) == nil {
		time.Sleep(time.Minute) // it may arrive on another thread
	}
	os.Exit(exitCannotRun) // Windows cannot send a signal
}
