package format

import (
	"encoding/binary"

	"github.com/neap-stream/neap/internal/timefmt"
)

// The shortcuts of a timeParser. Each reports false for whatever it does not know to be right, and parse then decides.

// lastDate is the date that was read last, as it was written and as its first millisecond on a wall clock.
type lastDate struct {
	text   [len("2001-01-31")]byte
	millis int64
	known  bool
}

// parseCommonText reads 2001-01-31T23:59:00, which may have a space for the T, a fraction, and a Z or +01:00.
func (p *timeParser) parseCommonText(text []byte) (millis int64, ok bool) {
	const dateSize, size = len(p.date.text), len("2001-01-31T23:59:00")
	if len(text) < size || p.pattern != nil || p.isEpoch || (text[dateSize] != 'T' && text[dateSize] != ' ') {
		return 0, false
	}
	if date := [dateSize]byte(text); date != p.date.text || !p.date.known {
		if !startsWithYear(text) || text[7] != text[4] {
			return 0, false
		}
		midnight, err := parseDateTime(text[:dateSize], nil)
		if err != nil {
			return 0, false
		}
		p.date = lastDate{date, midnight, true}
	}
	if millis, ok = parseClock(binary.LittleEndian.Uint64(text[dateSize+1 : size])); !ok {
		return 0, false
	}
	millis += p.date.millis
	rest, zone := text[size:], p.zone
	if last := len(rest) - 1; last >= 0 && rest[last] == 'Z' {
		rest, zone = rest[:last], nil
	} else if sign := len(rest) - len("+01:00"); sign >= 0 && (rest[sign] == '+' || rest[sign] == '-') {
		// The offset is read as a clock, with seconds of zero.
		offset, ok := parseClock(wordAt(text, len(text)-wordSize)>>24 | clockZeros>>40<<40)
		if !ok {
			return 0, false
		} else if rest[sign] == '-' {
			offset = -offset
		}
		rest, zone, millis = rest[:sign], nil, millis-offset
	}
	if len(rest) > 0 {
		if len(rest) == 1 || rest[0] != '.' {
			return 0, false
		}
		for i, c := range rest[1:] {
			if !isDigit(c) {
				return 0, false
			} else if i < 3 {
				millis += int64(c-'0') * int64(powersOfTen[2-i])
			}
		}
	}
	if zone != nil {
		millis = timefmt.FromWall(millis, zone)
	}
	return millis, millis >= earliestTimestamp && millis <= latestTimestamp
}

// clockZeros is the word 00:00:00, and clockColons the places of its colons.
const (
	clockColons = 0xff<<16 | 0xff<<40
	clockZeros  = '0'*eachByte&^clockColons | ':'*eachByte&clockColons
)

// parseClock reads a word such as 23:59:00.
func parseClock(w uint64) (millis int64, ok bool) {
	digits := w ^ clockZeros
	pairs := digits*10 + digits>>8
	hour, minute, second := pairs&0xff, pairs>>24&0xff, pairs>>48&0xff
	return int64((hour*60+minute)*60+second) * 1000, markNonDigit(digits)|digits&clockColons == 0 && hour < 24 && minute < 60 && second < 60
}

// ofCommonNumber converts a whole number that cannot be taken for anything but a count of the column's unit.
func (p *timeParser) ofCommonNumber(count int64) (millis int64, ok bool) {
	const firstPackedDate = 1900_01_01
	switch {
	case count < 0 || p.pattern != nil:
		return 0, false
	case !p.isEpoch:
		return count, count < firstPackedDate || (count >= year2001 && count < year2286)
	case p.epochScale < 0:
		count /= int64(powersOfTen[-p.epochScale])
	case count <= latestTimestamp:
		count *= int64(powersOfTen[p.epochScale])
	}
	return count, count <= latestTimestamp
}
