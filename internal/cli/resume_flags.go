package cli

import "github.com/spf13/cobra"

// resumeFlags say which saved state a job starts from.
type resumeFlags struct {
	from      string
	dropState []string
}

func (f *resumeFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.from, "from", "", "resume from the savepoint at this `PATH` or s3:// location, or from the newest checkpoint in a job's folder")
	registerDropState(cmd, &f.dropState)
}

func registerDropState(cmd *cobra.Command, vertices *[]string) {
	cmd.Flags().StringSliceVar(vertices, "drop-state", nil, "start the `VERTEX` with this id without its saved state; may repeat")
}
