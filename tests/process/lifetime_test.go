package process

import (
	"path/filepath"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

func TestServeWithoutADatabaseEndsItsJobsEverywhere(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	server := s.Start("serve", "--slots", "0", "--listen", harness.FreePort, "--nats-listen", harness.FreePort, "--checkpoint-dir", s.CheckpointDir)
	c := s.ClusterOf(server)
	worker := c.AddTaskManager(1)
	c.Gateway.Submit(example(t), nil).AwaitParallelism(1)
	server.Terminate()
	requireMentions(t, "the log", server.Stderr(), "CANCELED")
	s.AwaitNoCheckpoints()
	worker.Terminate()
}

func TestUnusableFoldersAreRefusedAtOnce(t *testing.T) {
	s := harness.NewSandbox(t)
	belowAFile := filepath.Join(s.Write("file", ""), "checkpoints")
	fromFile := harness.InRepository(t, "examples/top-speed-from-file.yaml")
	for mention, run := range map[string]*harness.Process{
		"--checkpoint-dir":            s.StartRun(example(t), "--checkpoint-dir", belowAFile),
		"execution.checkpointing.dir": s.StartRun(example(t), "-Dexecution.checkpointing.dir="+belowAFile),
		"write the path in full":      s.StartRun(fromFile, "-p", "input=in.csv", "-p", "output=~/out"),
	} {
		run.AwaitExit(2)
		requireMentions(t, run.String(), run.Stderr(), mention)
	}
}
