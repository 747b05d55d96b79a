package timefmt

import (
	"strconv"
	"time"
)

var powersOfTen = [...]int{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// Append writes an instant as the clocks of a zone show it.
func (p *Pattern) Append(dst []byte, millis int64, zone *time.Location) []byte {
	if zone == nil {
		zone = time.UTC
	}
	t := time.UnixMilli(millis).In(zone)
	y, mon, d := t.Date()
	h, m, s := t.Clock()
	for i := range p.elements {
		switch e := &p.elements[i]; e.field {
		case literal:
			dst = append(dst, e.text...)
		case year:
			dst = appendYear(dst, y, e.width)
		case quarter:
			dst = appendPadded(dst, (int(mon)+2)/3, e.width)
		case month:
			dst = appendPadded(dst, int(mon), e.width)
		case monthName:
			dst = appendName(dst, mon.String(), e.width)
		case day:
			dst = appendPadded(dst, d, e.width)
		case dayOfYear:
			dst = appendPadded(dst, t.YearDay(), e.width)
		case weekday:
			dst = appendName(dst, t.Weekday().String(), e.width)
		case hour:
			dst = appendPadded(dst, h, e.width)
		case hour12:
			dst = appendPadded(dst, (h+11)%12+1, e.width)
		case halfDay:
			dst = append(dst, halfDays[h/12]...)
		case minute:
			dst = appendPadded(dst, m, e.width)
		case second:
			dst = appendPadded(dst, s, e.width)
		case fraction:
			dst = appendPadded(dst, t.Nanosecond()/powersOfTen[9-e.width], e.width)
		case offset, offsetOrZ:
			_, seconds := t.Zone()
			dst = appendOffset(dst, seconds/60, e)
		case zoneName:
			name, _ := t.Zone()
			dst = append(dst, name...)
		}
	}
	return dst
}

func appendYear(dst []byte, y, width int) []byte {
	switch {
	case width == 2:
		return appendPadded(dst, max(y, -y)%100, 2)
	case y < 0:
		dst, y = append(dst, '-'), -y
	case y > 9999 && width == 4:
		dst = append(dst, '+')
	}
	return appendPadded(dst, y, width)
}

func appendPadded(dst []byte, n, width int) []byte {
	if width == 2 && n < 100 {
		return append(dst, byte('0'+n/10), byte('0'+n%10))
	}
	for ; width > 1 && n < powersOfTen[width-1]; width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

func appendName(dst []byte, name string, width int) []byte {
	if width < 4 {
		name = name[:3]
	}
	return append(dst, name...)
}

func appendOffset(dst []byte, minutes int, e *element) []byte {
	sign := byte('+')
	switch {
	case minutes == 0 && e.field == offsetOrZ:
		return append(dst, 'Z')
	case minutes < 0:
		sign, minutes = '-', -minutes
	}
	dst = appendPadded(append(dst, sign), minutes/60, 2)
	switch {
	case e.width == 1 && minutes%60 == 0:
		return dst
	case e.width == 3:
		dst = append(dst, ':')
	}
	return appendPadded(dst, minutes%60, 2)
}
