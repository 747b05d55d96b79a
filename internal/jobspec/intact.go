package jobspec

import (
	"fmt"
	"slices"
	"time"
)

// Validate checks what the types promise of a job's vertices, which holds for any job from [Parse].
// It guards against one that was damaged in storage or built by hand. Its error is [Problems].
func (j *Job) Validate() error {
	if len(j.Vertices) == 0 || len(j.Vertices) > MaxVertices {
		return Problems{{Path: "vertices", Message: fmt.Sprintf("there are %d vertices; a job has 1 to %d", len(j.Vertices), MaxVertices)}}
	}
	var problems Problems
	for i, vertex := range j.Vertices {
		if field, ok := vertex.intact(); !ok {
			problems.Add(j.Problem(Place{Vertex: i, Field: field}, "is incomplete or out of range; submit the job again from its file"))
		}
	}
	return problems.Err()
}

// intact returns the first field that is not.
func (v Vertex) intact() (field string, ok bool) {
	switch {
	case checkID(v.ID) != nil:
		return "id", false
	case min(v.Parallelism.Min, v.Parallelism.Max, v.MaxParallelism) < 0:
		return "parallelism", false
	case v.Operator() == "":
		return "", false
	case !slices.Contains([]OnError{FailOnError, SkipOnError, RouteOnError}, v.OnError), v.Sink != nil && v.OnError != FailOnError:
		return "on-error", false
	case !v.inputNamesIntact():
		return "inputs", false
	case v.Source != nil:
		return "source", v.Source.intact()
	case len(v.Inputs) == 0:
		return "input", false
	case v.Transform != nil:
		return "transform", *v.Transform != Transform{}
	case v.Window != nil:
		return "window", v.Window.intact()
	case v.Aggregate != nil:
		return "aggregate", spans(v.Aggregate.Over, v.Aggregate.TTL) && min(v.Aggregate.Over, v.Aggregate.TTL) == 0
	case v.Dedupe != nil:
		return "dedupe", v.Dedupe.KeyBy != "" && spans(v.Dedupe.TTL)
	case v.Join != nil:
		return "join", spans(v.Join.From.Abs(), v.Join.To.Abs()) && v.Join.From <= v.Join.To
	case v.Lookup != nil:
		return "lookup", v.Lookup.intact()
	case v.Process != nil:
		return "process", v.Process.Function.Name != ""
	}
	return "sink", v.Sink.intact()
}

func (v Vertex) inputNamesIntact() bool {
	names := v.InputNames
	if v.Join == nil {
		return len(names) == 0
	}
	return len(v.Inputs) == 2 && len(names) == 2 && names[0] != names[1] && isInputName(names[0]) && isInputName(names[1])
}

func (s *Source) intact() bool {
	switch {
	case !onlyOne(s.File != nil, s.JetStream != nil, s.Kafka != nil, s.Generator != nil, s.Custom != nil), s.Rate < 0, s.EventTime != nil && !s.EventTime.intact():
		return false
	case s.File != nil:
		return s.File.File.intact() && s.File.Dialect.intact() && (s.File.Watch == 0 || s.File.Watch >= minWatch)
	case s.JetStream != nil:
		return s.JetStream.intact() && len(s.JetStream.Subjects) > 0 && between(s.JetStream.Partitions, 0, maxFilters) && s.JetStream.checkFilters() == nil
	case s.Kafka != nil:
		return s.Kafka.intact() && len(s.Kafka.Topics) > 0 && s.Kafka.Discover >= minWatch
	case s.Custom != nil:
		return s.Custom.Name != ""
	}
	return s.Generator.intact()
}

func (e *EventTime) intact() bool {
	return e.MaxDelay >= 0 && e.IdleTimeout >= 0 && e.MaxJump >= AnyJump
}

func (g *Generator) intact() bool {
	switch {
	case !onlyOne(g.Cars != nil, g.Sequence != nil):
		return false
	case g.Cars != nil:
		return between(g.Cars.Count, 1, maxCars) && g.Cars.Readings >= 0
	}
	return between(g.Sequence.Splits, 1, maxSplits) && g.Sequence.Count >= 0
}

func (f File) intact() bool { return f.Path != "" && f.Format.intact() }

func (m Messages) intact() bool {
	return m.Format.intact() && between(m.MaxSize, 1, largestMessageSize)
}

func (f Format) intact() bool { return f == CSV || f == JSON }

func (d Dialect) intact() bool {
	delimiter, _ := parseDelimiter(d.Delimiter)
	return delimiter == d.Delimiter && slices.Contains([]string{"", ".", ","}, d.DecimalMark) &&
		(d.Encoding == "" || slices.Contains(Encodings, d.Encoding))
}

func (s *Sink) intact() bool {
	switch {
	case !onlyOne(s.File != nil, s.JetStream != nil, s.Kafka != nil, s.Postgres != nil, s.Print != nil, s.Discard != nil, s.Custom != nil),
		s.Delivery != ExactlyOnce && s.Delivery != AtLeastOnce:
		return false
	case s.File != nil:
		return s.File.intact()
	case s.JetStream != nil:
		_, err := SubjectParts(s.JetStream.Subject)
		return err == nil && s.JetStream.Format.intact()
	case s.Kafka != nil:
		return s.Kafka.Topic != "" && s.Kafka.Format.intact()
	case s.Postgres != nil:
		return tableName.MatchString(s.Postgres.Table) && (s.Postgres.ProgressTable == "" || tableName.MatchString(s.Postgres.ProgressTable))
	}
	return s.Custom == nil || s.Custom.Name != ""
}

func (w *Window) intact() bool {
	switch {
	case !onlyOne(w.Tumble != 0, w.Hop != nil, w.Session != 0, w.Global != nil),
		!onlyOne(w.Select != "", w.MaxBy != "", w.Top != nil),
		!spans(w.Tumble, w.Session, w.Offset.Abs()),
		w.Offset != 0 && w.Tumble == 0 && w.Hop == nil,
		w.Top != nil && !between(w.Top.Limit, 1, maxTop):
		return false
	case w.Hop != nil:
		return spans(w.Hop.Size, w.Hop.Slide) && min(w.Hop.Size, w.Hop.Slide) > 0 && w.Hop.overlap() <= maxOverlap
	}
	return w.Global == nil || w.Global.intact() && !w.ProcessingTime
}

func (g *GlobalWindow) intact() bool {
	if e := g.Evictor; e != nil && (!onlyOne(e.Time != 0, e.Count != 0) || !spans(e.Time) || !between(e.Count, 0, maxKept)) {
		return false
	}
	if delta := g.Trigger.Delta; delta != nil {
		return g.Trigger.Count == 0 && delta.Threshold >= 0
	}
	return g.Trigger.Count > 0
}

func (l *Lookup) intact() bool {
	return l.Artifact.Name != "" && (l.Artifact.Digest == "" || digestPattern.MatchString(l.Artifact.Digest)) &&
		l.Format.intact() && l.Dialect.intact() && slices.Contains([]OnMissing{KeepMissing, DropMissing, RejectMissing}, l.OnMissing)
}

// spans reports whether each duration is zero or one that parseSpan gives.
func spans(durations ...time.Duration) bool {
	return !slices.ContainsFunc(durations, func(d time.Duration) bool { return d < 0 || d > maxDuration || d%time.Millisecond != 0 })
}

func between(n, least, most int) bool { return least <= n && n <= most }

func onlyOne(conditions ...bool) bool {
	count := 0
	for _, condition := range conditions {
		if condition {
			count++
		}
	}
	return count == 1
}
