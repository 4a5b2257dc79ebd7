package verify

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/shrink"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// Opener returns a new, empty target with a contract's files.
type Opener func() (target.Target, error)

// Play is Run on a target of its own.
func Play(ctx context.Context, c *contract.Contract, s *scenario.Scenario, open Opener) (*Mismatch, error) {
	t, err := open()
	if err != nil {
		return nil, err
	}
	mismatch, err := Run(ctx, c, s, t)
	if closeErr := t.Close(); closeErr != nil {
		err = errors.Join(err, closeErr)
	}
	return mismatch, err
}

// Job is a scenario to play and, once it has been, what came of it.
type Job struct {
	Contract *contract.Contract
	Scenario *scenario.Scenario
	Open     Opener

	Mismatch *Mismatch
	Err      error
}

// PlayAll plays the jobs on all cores. As each one starts, it calls progress with
// the share of them that have finished.
func PlayAll(ctx context.Context, jobs []*Job, progress func(done float64)) {
	// With the longest first, no core is left working alone at the end.
	queue := slices.SortedStableFunc(slices.Values(jobs), func(a, b *Job) int { return len(b.Scenario.Runs) - len(a.Scenario.Runs) })
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	var finished atomic.Int64
	for _, job := range queue {
		group.Go(func() error {
			job.Mismatch, job.Err = Play(ctx, job.Contract, job.Scenario, job.Open)
			finished.Add(1)
			return nil
		})
		progress(float64(finished.Load()) / float64(len(jobs)))
	}
	_ = group.Wait() // each job keeps its own error
}

// StandIn returns a model that takes the place of a batch's hand-written
// consumer, which may read tables that no scenario has. Like any consumer, it
// stores the marks of the batches that it has read.
func StandIn(batch *contract.Model) string {
	return "{{ config(materialized='incremental') }}\nselect distinct _batch from {{ ref('" + batch.Name + "') }}\n"
}

// Failure is a mismatch with the smallest scenario that was found to show it.
type Failure struct {
	// Mismatch is in the scenario as it was given.
	*Mismatch
	// Smallest is a scenario file, and InSmallest its mismatch. Both are empty
	// where only a scenario's own expected values were not met.
	Smallest   string
	InSmallest *Mismatch
}

// Shrink looks for a smaller scenario that goes wrong in the same way, for as
// long as its patience lasts.
func Shrink(ctx context.Context, c *contract.Contract, s *scenario.Scenario, found *Mismatch, open Opener, patience time.Duration) (*Failure, error) {
	failure := &Failure{Mismatch: found}
	if found.Expected {
		return failure, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	start := *s
	start.Runs, failure.InSmallest = s.Runs[:found.Run], found
	smallest := shrink.Scenario(&start, func(candidate *scenario.Scenario) bool {
		if ctx.Err() != nil {
			return false
		}
		mismatch, err := Play(ctx, c, candidate, open)
		if err != nil || mismatch == nil || mismatch.Subject != found.Subject || mismatch.Problem != found.Problem {
			return false
		}
		failure.InSmallest = mismatch
		return true
	})
	var err error
	failure.Smallest, err = smallest.YAML(c)
	return failure, err
}

// Detail shows what differs, and the scenario to save.
func (f *Failure) Detail() string {
	if f.Smallest == "" {
		return f.Mismatch.Detail()
	}
	return fmt.Sprintf("%s\n\nThe smallest scenario found, ready to save:\n\n%s\nThere, %v", f.Mismatch.Detail(), f.Smallest, f.InSmallest)
}

func (f *Failure) Error() string { return f.Summary() + "\n" + f.Detail() }
