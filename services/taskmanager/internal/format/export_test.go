package format

import (
	"fmt"
	"time"
)

// Generalize leaves every record to the general decoder, which is the model for the walker.
func (r *Reader) Generalize() { r.json.walker = nil }

// Generalize is the same for messages.
func (d *MessageDecoder) Generalize() { d.json.walker = nil }

// GeneralDecoderRan reports whether the general decoder has parsed a record since the last call.
func (r *Reader) GeneralDecoderRan() bool { return r.json.ran() }

// GeneralDecoderRan is the same for messages.
func (d *MessageDecoder) GeneralDecoderRan() bool { return d.json.ran() }

func (d *jsonDecoder) ran() bool {
	ran := d.root.value != nil
	d.root.value = nil
	return ran
}

// ParseTimeBothWays reads a timestamp with a parser's shortcuts, and without them.
func ParseTimeBothWays(format string, zone *time.Location) func(text []byte) (quick, general string) {
	p, _ := newTimeParser(format, zone)
	return func(text []byte) (quick, general string) {
		return fmt.Sprint(p.parse(text, notation{mark: '.'})), fmt.Sprint(p.parseAny(text, notation{mark: '.'}))
	}
}
