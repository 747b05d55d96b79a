package plan

import "slices"

// Functions returns the Go functions that the job needs, sorted, each as "process NAME", "source NAME" or "sink NAME".
func (p *Plan) Functions() []string {
	var functions []string
	for _, v := range p.Vertices {
		switch {
		case v.Process != nil:
			functions = append(functions, "process "+v.Process.Name)
		case v.Source != nil && v.Source.Custom != nil:
			functions = append(functions, "source "+v.Source.Custom.Name)
		case v.Sink != nil && v.Sink.Custom != nil:
			functions = append(functions, "sink "+v.Sink.Custom.Name)
		}
	}
	slices.Sort(functions)
	return slices.Compact(functions)
}
