package jobspec

// Options says how to read a document.
type Options struct {
	// Filename is used in problems only.
	Filename string
	// Params sets parameters. Each must be used by the job.
	Params map[string]string
	// Config overrides the document's config, under any of a key's names.
	Config map[string]string
	// Artifacts gives digests by name, as the job writes it. Each must be used by the job.
	Artifacts map[string]string
}

// Parse reads a job in YAML or JSON. Its error is [Problems].
func Parse(source []byte, options Options) (*Job, error) {
	d := &document{file: options.Filename}
	if d.setText(source) {
		d.readTree()
	}
	if d.root == nil {
		return nil, d.problems.Err()
	}
	top := d.top().object("name", "id", "params", "config", "vertices")
	if d.root.kind == mappingNode {
		d.fillParams(options.Params)
	}
	job := &Job{
		Name:     decode(top.required("name"), parseName),
		ID:       decode(top.optional("id"), parseJobID),
		Config:   decodeConfig(top.optional("config"), options.Config),
		Vertices: decodeVertices(top.required("vertices")),
		document: d,
	}
	if len(d.problems) == 0 { // Otherwise an artifact's name may be among what could not be read.
		job.fillDigests(options.Artifacts)
	}
	if err := d.problems.Err(); err != nil {
		return nil, err
	}
	stored, err := Marshal(job)
	if err != nil {
		return nil, err
	}
	if len(stored) > MaxSize {
		d.report(nowhere, path{}, "with its aliases and parameters filled in, the job is larger than the limit of %d KiB; split it into several jobs",
			MaxSize>>10)
		return nil, d.problems.Err()
	}
	return job, nil
}
