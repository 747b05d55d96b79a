package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/restgateway"
)

func newSubmitCommand() *cobra.Command {
	var job jobFlags
	var flags clientFlags
	var resume resumeFlags
	var wait bool
	var outages outageLimit
	cmd := &cobra.Command{
		Use:     "submit JOB",
		GroupID: jobGroup,
		Short:   "Send a job to a cluster, and print its id",
		Long: "Send a job to a cluster, and print its id once the job is stored. Paths in the job are read on the taskmanagers.\n" +
			"Its artifacts are uploaded first. The path in --from is read on the dispatcher.\n" + jobFileHelp,
		Example: `  neap submit examples/top-speed-windowing.yaml
  id=$(neap submit job.yaml -p input=cars.csv -Dexecution.checkpointing.interval=10s)
  neap submit job.yaml --wait && ls results
  neap submit job.yaml --from /savepoints/savepoint-3f2a9c-5b7d41e8a6c2`,
		Args:              takes("JOB"),
		ValidArgsFunction: byPosition(completeJobFile),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("from") && resume.from == "" {
				return badUsage(errors.New("--from is empty; give a savepoint's path, or leave it out to start from nothing"))
			}
			if err := checkLocation("from", resume.from); err != nil {
				return err
			}
			if err := outages.check(); err != nil {
				return err
			}
			client, err := flags.client()
			if err != nil {
				return err
			}
			// The gateway compiles the job too, but its errors cannot name the file.
			loaded, err := job.load(cmd, args[0])
			if err != nil {
				return err
			}
			if err := flags.upload(cmd.Context(), loaded.job); err != nil {
				return err
			}
			query := api.SubmitJobParams{Settings: settingsOf(job, loaded.job, resume.dropState, restgateway.FromKey, resume.from)}
			submitted, err := accepted(client.SubmitJobWithBodyWithResponse(cmd.Context(),
				&query, mediaTypeOf(loaded.source), bytes.NewReader(loaded.source)))
			if err != nil {
				return err
			}
			if submitted.Warning != nil {
				cmd.PrintErrln("neap: warning:", *submitted.Warning)
			}
			if flags.json {
				err = printJSON(cmd.OutOrStdout(), submitted)
			} else {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), oneLine(submitted.Jobid))
			}
			if err != nil || !wait {
				return err
			}
			return awaitEnd(cmd, client, submitted.Jobid, outages)
		},
	}
	job.register(cmd)
	flags.register(cmd)
	resume.register(cmd)
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the job to end, and exit with 1 if it fails")
	outages.register(cmd, "--wait")
	return cmd
}

// settingsOf returns the query that goes with a job file. Submissions and upgrades each have their own key for a path.
func settingsOf(job jobFlags, spec *jobspec.Job, dropState []string, pathKey, path string) map[string]string {
	settings := map[string]string{}
	for name, value := range job.params {
		settings[restgateway.ParamPrefix+name] = value
	}
	for key, value := range job.config {
		settings[restgateway.ConfigPrefix+key] = value
	}
	for _, used := range spec.Artifacts() {
		settings[restgateway.ArtifactPrefix+used.Name] = used.Digest
	}
	if len(dropState) > 0 {
		settings[restgateway.DropStateKey] = strings.Join(dropState, ",")
	}
	if path != "" {
		settings[pathKey] = path
	}
	return settings
}

func mediaTypeOf(source []byte) string {
	if json.Valid(source) {
		return "application/json"
	}
	return "application/yaml"
}
