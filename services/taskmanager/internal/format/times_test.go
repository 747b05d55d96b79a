package format_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/timefmt"
)

func TestFormatAndZoneSettleATimestamp(t *testing.T) {
	berlin, err := timefmt.LoadZone("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ format, text, want string }{
		{"", "2001-07-01 12:00", "2001-07-01T10:00:00Z"},
		{"", "2001/1/1", "2000-12-31T23:00:00Z"},
		{"", "2001-10-28 02:30", "2001-10-28T00:30:00Z"},
		{"", "2001-07-01 12:00 UTC", "2001-07-01T12:00:00Z"},
		{"", "2001-07-01T12:00-01:00", "2001-07-01T13:00:00Z"},
		{"", "1179705600000", "2007-05-21T00:00:00Z"},
		{"dd/MM/yyyy HH:mm", "03/04/2001 12:00", "2001-04-03T10:00:00Z"},
		{"MM/dd/yyyy", "3/4/2001", "2001-03-03T23:00:00Z"},
		{"yyyyMMdd", "20010304", "2001-03-03T23:00:00Z"},
		{"epoch-seconds", "1179705600.1239", "2007-05-21T00:00:00.123Z"},
		{"epoch-millis", "1179705600", "1970-01-14T15:41:45.600Z"},
		{"epoch-micros", "-1", "1969-12-31T23:59:59.999Z"},
		{"epoch-nanos", "1179705600123999999", "2007-05-21T00:00:00.123Z"},
	} {
		for f, input := range oneValue(c.text) {
			spec := source(f, "v TIMESTAMP")
			spec.Columns[0].Format, spec.Zone = c.format, berlin
			wantRows(t, spec, input, `{"v":"`+c.want+`"}`)
		}
	}
}

func TestATimestampMustFitItsFormat(t *testing.T) {
	for _, c := range []struct{ format, text, want string }{
		{"dd/MM/yyyy", "2001-03-04", `does not fit the pattern "dd/MM/yyyy"`},
		{"epoch-seconds", "2001-03-04", "calls for a number"},
		{"epoch-seconds", "1179705600000", "outside the years 0000 to 9999 in the unit of the column's FORMAT"},
		{"epoch-nanos", "1e40", "outside the years"},
	} {
		spec := source(jobspec.CSV, "v TIMESTAMP")
		spec.Columns[0].Format = c.format
		wantRefusal(t, spec, "v\n"+c.text, `line 2: column "v"`, c.want)
	}
}

func TestTheFormatsThatARefusalOffersWork(t *testing.T) {
	offer := regexp.MustCompile(`FORMAT '((?:[^']|'')+)'`)
	for _, text := range []string{"03/04/2001", "3.4.01 9:05", "03-04-2001T09:05:06.5", "3/4/2001, 9:05:06 pm", "20010304", "20010304090506"} {
		spec, input := source(jobspec.CSV, "v TIMESTAMP"), oneValue(text)[jobspec.CSV]
		offers := offer.FindAllStringSubmatch(strings.Join(route(spec, input, 0).Reasons, ""), -1)
		if len(offers) != 2 {
			t.Errorf("%s: got the offers %q, want two", text, offers)
		}
		for _, offered := range offers {
			spec.Columns[0].Format = strings.ReplaceAll(offered[1], "''", "'")
			if _, err := readAll(spec, input); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestMillisecondsFromZeroAreNotTakenForDays(t *testing.T) {
	for _, input := range []string{"v\n45245\n1\n", "v\n30000\n45500\n"} {
		if rows, err := readAll(source(jobspec.CSV, "v TIMESTAMP"), input); err != nil || rows.Len() != 2 {
			t.Errorf("%q: got %d rows (%v)", input, rows.Len(), err)
		}
	}
}
