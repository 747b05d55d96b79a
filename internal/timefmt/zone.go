package timefmt

import (
	"fmt"
	"time"
	_ "time/tzdata" // Images have no zone files.
)

const maxOffset = 18 * 60 * 60

// LoadZone finds a zone by its IANA name, or makes one of an offset such as +02:00 or GMT-8. It refuses the machine's
// own zone, which would make results depend on where a task runs.
func LoadZone(name string) (*time.Location, error) {
	switch seconds, size := readZone([]byte(name)); {
	case size == 0 || size < len(name):
	case seconds == 0:
		return time.UTC, nil
	default:
		return time.FixedZone(name, seconds), nil
	}
	if name == "Local" || name == "localtime" {
		return nil, fmt.Errorf("time zone %q differs between machines; name one, such as Europe/Berlin, UTC or +02:00", name)
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, fmt.Errorf("unknown time zone %q; write a name such as Europe/Berlin or UTC, or an offset such as +02:00", name)
	}
	return zone, nil
}

// readZone matches Z, UTC or GMT, an offset, or such a name and then an offset.
func readZone(text []byte) (seconds, size int) {
	_, named := readName(text, utcNames)
	seconds, size = readOffset(text[named:])
	return seconds, named + size
}

// readOffset matches a sign and then h, hh, hhmm, h:mm or hh:mm.
func readOffset(text []byte) (seconds, size int) {
	if len(text) == 0 || text[0] != '+' && text[0] != '-' {
		return 0, 0
	}
	size = 1 + countDigits(text[1:])
	var hours, minutes int
	switch size {
	case 2, 3:
		hours = number(text[1:size])
		if rest := text[size:]; len(rest) > 0 && rest[0] == ':' && countDigits(rest[1:]) == 2 {
			minutes, size = number(rest[1:3]), size+3
		}
	case 5:
		hours, minutes = number(text[1:3]), number(text[3:5])
	default:
		return 0, 0
	}
	if seconds = (hours*60 + minutes) * 60; minutes > 59 || seconds > maxOffset {
		return 0, 0
	}
	if text[0] == '-' {
		seconds = -seconds
	}
	return seconds, size
}

// FromWall returns the instant at which a zone's clocks show what UTC's show at wall. As in Java, a time that the
// clocks skip or repeat takes the offset from before the change.
func FromWall(wall int64, zone *time.Location) int64 {
	if zone == nil || zone == time.UTC {
		return wall
	}
	before := offsetAt(wall-maxOffset*1000, zone)
	after := offsetAt(wall-before, zone)
	if after != before && offsetAt(wall-after, zone) == after {
		return wall - after
	}
	return wall - before
}

func offsetAt(millis int64, zone *time.Location) int64 {
	_, seconds := time.UnixMilli(millis).In(zone).Zone()
	return int64(seconds) * 1000
}
