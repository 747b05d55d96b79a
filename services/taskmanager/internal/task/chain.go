package task

import (
	"errors"
	"io"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
	"github.com/neap-stream/neap/services/taskmanager/internal/function"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/window"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// linger is how long a part-filled batch waits for more rows.
const linger = 5 * time.Millisecond

// chain is a task's operators, from the first that takes rows to its sinks and outputs.
type chain struct {
	Config
	head *stage
	// keyed is the head's state, and clocked its operator if that may set timers on processing time.
	keyed     *state.Store
	clocked   operator.Clocked
	compactor compactor
	// stages has each vertex before those that it feeds.
	stages  []*stage
	outputs []*exchange.Output
	// combiners hold rows back from some of the outputs.
	combiners []*window.Combiner
	// holders are the writers that keep rows until a checkpoint. passed is the last barrier that came or was given up, and asked the last that they needed.
	holders       []connector.Holder
	passed, asked protocol.CheckpointID
	overdraft     overdraft

	progress exchange.Progress
	// drained is set once a source is told to end time early. It is not exhausted then: if the stop
	// fails, the job must not pass for finished with input unread.
	drained bool
	// cut is set behind the barrier that ends the task.
	cut bool
	// meterAt is when the state is next measured.
	meterAt time.Time
	// flushTimer runs while flushing is set.
	flushTimer *time.Timer
	flushing   bool
}

func newChain(config Config, keyed *state.Store) *chain {
	c := &chain{Config: config, keyed: keyed, progress: exchange.Progress{Watermark: batch.BeginningOfTime}, flushTimer: time.NewTimer(linger)}
	c.flushTimer.Stop()
	return c
}

// operate makes the operators and opens the sinks' writers, runs a task's loop, and closes them however that ends.
func (c *chain) operate(loop func() error) error {
	return function.Shield(func() (err error) {
		c.Gauge.turnTo(working)
		defer c.Gauge.turnTo(resting)
		defer func() { err = errors.Join(err, c.close()) }()
		if c.head, err = c.build(c.Chain.Head, c.keyed); err != nil {
			return err
		}
		if c.keyed != nil {
			c.clocked, _ = c.head.operator.(operator.Clocked)
		}
		return loop()
	})
}

func (c *chain) build(vertex *plan.Vertex, keyed *state.Store) (*stage, error) {
	s := &stage{vertex: vertex.ID, task: c.Gauge, gauge: c.Gauge.of(vertex)}
	c.stages = append(c.stages, s)
	consumers := map[*plan.Outlet]operator.Fanout{}
	for _, outlet := range vertex.Outlets() {
		for _, edge := range outlet.Out {
			consumers[outlet] = append(consumers[outlet], c.connect(edge))
		}
		for _, chained := range outlet.Chained {
			next, err := c.build(chained, nil)
			if err != nil {
				return nil, err
			}
			consumers[outlet] = append(consumers[outlet], next)
		}
	}
	s.sides = operator.NewSides(vertex, func(outlet *plan.Outlet) operator.Operator { return consumers[outlet] })
	c.Gauge.inside.Store(s.gauge)
	defer c.Gauge.inside.Store(nil)
	made, err := c.newOperator(operator.Setup{
		Vertex: vertex, State: keyed, Next: counted{consumers[vertex.Main], &s.gauge.out}, Sides: s.sides, Now: processingTime, Log: c.Log,
	})
	if err != nil {
		return nil, Blame(vertex.ID, err)
	}
	s.operator = made
	return s, nil
}

func (c *chain) connect(edge *plan.Edge) operator.Operator {
	output := c.Mesh.Output(edge, c.Subtask)
	output.OnStall = c.Gauge.noteStall
	c.outputs = append(c.outputs, output)
	if combiner := window.NewCombiner(edge, output); combiner != nil {
		c.combiners = append(c.combiners, combiner)
		return combiner
	}
	return output
}

// releaseCombined may wait for credit.
func (c *chain) releaseCombined() error {
	for _, combiner := range c.combiners {
		if err := combiner.Release(); err != nil {
			return err
		}
	}
	return nil
}

func (c *chain) newOperator(setup operator.Setup) (operator.Operator, error) {
	switch vertex := setup.Vertex; {
	case vertex.Source != nil:
		return setup.Next, nil
	case vertex.Sink != nil:
		writer, err := c.Sinks[vertex.ID].Open(c.Subtask)
		if holder, holds := writer.(connector.Holder); holds {
			c.holders = append(c.holders, holder)
		}
		gauge := c.Gauge.of(vertex)
		c.Gauge.change(func() { gauge.defers = defers(vertex.Sink, c.Sinks[vertex.ID]) })
		return sink{writer, &gauge.out}, err
	}
	return c.NewOperator(setup)
}

func processingTime() int64 { return time.Now().UnixMilli() }

// push runs rows, if any, and then the progress through the operators.
func (c *chain) push(input exchange.Input) error {
	if input.Flow == exchange.Active { // A stream holds time again before its rows leave, and lets go only after them.
		c.setFlow(exchange.Active)
	}
	if input.Rows != nil && input.Rows.Len() > 0 {
		if err := c.head.take(input); err != nil {
			return err
		}
	}
	if err := c.advance(input.Progress); err != nil {
		return err
	}
	c.tidy()
	return nil
}

func (c *chain) advance(to exchange.Progress) error {
	if c.progress.Flow == exchange.Ended {
		return nil
	}
	if to.Watermark > c.progress.Watermark {
		c.progress.Watermark = to.Watermark
		if err := c.head.Advance(to.Watermark); err != nil {
			return err
		}
	}
	if to.Flow == exchange.Idle {
		if err := c.releaseCombined(); err != nil {
			return err
		}
	}
	if to.Flow != exchange.Ended {
		c.setFlow(to.Flow)
		return nil
	}
	c.progress.Flow = exchange.Ended
	if err := c.head.Advance(batch.EndOfTime); err != nil {
		return err
	}
	if !c.drained {
		c.Supervisor.Exhausted()
	}
	return nil
}

// setFlow goes straight to the outputs. Operators have no use for idleness.
func (c *chain) setFlow(flow exchange.Flow) {
	if c.progress.Flow == flow {
		return
	}
	c.progress.Flow = flow
	for _, output := range c.outputs {
		output.SetIdle(flow == exchange.Idle)
	}
}

// tidy follows each run through the operators.
func (c *chain) tidy() {
	for _, s := range c.stages {
		s.showAmiss()
	}
	c.Gauge.noteProgress(c.progress)
	if c.keyed != nil {
		c.compactor.run(c.keyed)
		c.meter()
	}
	select {
	case <-c.flushTimer.C:
		c.flush()
	default:
		c.planFlush()
	}
}

func (c *chain) planFlush() {
	for _, output := range c.outputs {
		if output.Unsent() && !c.flushing {
			c.flushing = true
			c.flushTimer.Reset(linger)
		}
	}
}

// flush must follow each value taken from flushTimer.
func (c *chain) flush() {
	c.flushing = false
	for _, output := range c.outputs {
		output.Flush()
	}
	c.planFlush()
}

// checkpoint passes a barrier on and hands over the snapshot. Once the barrier is on one output, nothing here waits for a disk or a peer.
func (c *chain) checkpoint(barrier protocol.Barrier, head snapshot.State) error {
	if err := c.releaseCombined(); err != nil {
		return err
	}
	c.cut, c.passed, c.overdraft = barrier.Cut != 0, barrier.Checkpoint, overdraft{}
	c.compactor.pass(barrier)
	c.Gauge.noteBarrier(barrier.Checkpoint)
	for _, output := range c.outputs {
		output.Barrier(barrier)
	}
	taken := Snapshot{Barrier: barrier, States: make([]snapshot.State, len(c.stages))}
	taken.States[0] = head
	for i, s := range c.stages {
		taken.States[i].Vertex, taken.States[i].Counts = s.vertex, s.sides.Counts
		prepared, err := s.prepare()
		if err != nil {
			for _, output := range taken.Outputs {
				_ = output.Sync() // Only to release it: the task has failed.
			}
			return err
		}
		if prepared != nil {
			taken.Outputs = append(taken.Outputs, Output{Vertex: s.vertex, Prepared: prepared})
		}
	}
	c.Supervisor.Reached(taken)
	return nil
}

func (c *chain) close() (err error) {
	c.flushTimer.Stop()
	for _, s := range c.stages {
		if closer, ok := s.operator.(io.Closer); ok {
			err = errors.Join(err, Blame(s.vertex, closer.Close()))
		}
	}
	return err
}

// meterInterval is short enough that state cannot grow by much in it, and long beside adding up the key groups.
const meterInterval = 10 * time.Millisecond

func (c *chain) meter() {
	if now := time.Now(); !now.Before(c.meterAt) {
		_, bytes := c.keyed.Size()
		c.Gauge.stateBytes.Store(int64(bytes))
		c.compactor.tight = c.Meter != nil && c.Meter(int64(bytes))
		c.meterAt = now.Add(meterInterval)
	}
}
