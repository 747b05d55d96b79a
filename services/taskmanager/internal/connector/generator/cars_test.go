package generator_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/generator"
)

var schema = batch.Schema{
	{Name: "car", Type: batch.Type{Kind: batch.BigInt}},
	{Name: "speed", Type: batch.Type{Kind: batch.BigInt}},
	{Name: "distance", Type: batch.Type{Kind: batch.Double}},
	{Name: "ts", Type: batch.Type{Kind: batch.Timestamp}},
}

func read(t rapid.TB, spec jobspec.Cars, split string, from []byte, limit int) (rows *batch.Batch, next []byte, ended bool) {
	t.Helper()
	r, err := generator.NewCars(&spec).Open(split, from, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	rows = batch.New(schema)
	if err = r.Read(rows, limit); err != nil && !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return rows, r.Position(), err != nil
}

func TestEachCarIsASplit(t *testing.T) {
	endless := generator.NewCars(&jobspec.Cars{Count: 3})
	if splits, err := endless.Discover(); err != nil || !slices.Equal(splits, []string{"car-1", "car-2", "car-3"}) {
		t.Errorf("got %q (%v)", splits, err)
	}
	if endless.Bounded() || !generator.NewCars(&jobspec.Cars{Count: 1, Readings: 1}).Bounded() {
		t.Error("a generator is bounded if and only if it has a number of readings")
	}
}

func TestACarDrivesAFairRandomWalk(t *testing.T) {
	const seconds = 20_000
	rows, _, ended := read(t, jobspec.Cars{Count: 2}, "car-2", nil, seconds)
	cars, speeds, distances, times := rows.Columns[0].Ints, rows.Columns[1].Ints, rows.Columns[2].Floats, rows.Columns[3].Ints
	if start := time.UnixMilli(times[0]).UTC().Format(time.RFC3339); ended || speeds[0] != 50 || distances[0] != 0 || start != "2026-01-01T00:00:00Z" {
		t.Fatalf("starts at %s, %d km/h, %v m; ended is %v", start, speeds[0], distances[0], ended)
	}
	rises, metres := 0, 0.0
	for i := 1; i < seconds; i++ {
		metres += float64(speeds[i]) / 3.6
		rose := speeds[i] == min(speeds[i-1]+5, 100)
		if rose {
			rises++
		}
		if (!rose && speeds[i] != max(speeds[i-1]-5, 0)) || cars[i] != 2 || times[i] != times[i-1]+1000 || distances[i] != math.Round(10*metres)/10 {
			t.Fatalf("second %d: car %d, %d km/h after %d, %v m for %v", i, cars[i], speeds[i], speeds[i-1], distances[i], metres)
		}
	}
	if share := float64(rises) / seconds; math.Abs(share-0.5) > 0.02 {
		t.Errorf("the speed rose in %.3f of the seconds", share)
	}
}

func TestSeedsAndCarsDriveDifferently(t *testing.T) {
	var seen [][]int64
	for _, seed := range []int64{1, 2} {
		for _, split := range []string{"car-1", "car-2"} {
			rows, _, _ := read(t, jobspec.Cars{Count: 2, Seed: seed}, split, nil, 64)
			speeds := rows.Columns[1].Ints
			if slices.ContainsFunc(seen, func(other []int64) bool { return slices.Equal(other, speeds) }) {
				t.Errorf("%s with seed %d repeats another drive", split, seed)
			}
			seen = append(seen, speeds)
		}
	}
}

func TestResumingAtEveryPositionEqualsOneRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := jobspec.Cars{Count: 1, Seed: rapid.Int64().Draw(t, "seed"), Readings: rapid.Int64Range(1, 50).Draw(t, "readings")}
		want, _, _ := read(t, spec, "car-1", nil, 100)
		got := batch.New(schema)
		var at []byte
		for ended := false; !ended; {
			var rows *batch.Batch
			rows, at, ended = read(t, spec, "car-1", at, rapid.IntRange(1, 9).Draw(t, "limit"))
			for row := range rows.Len() {
				batch.AppendEncoded(got.Columns, rows.EncodeRow(nil, row))
			}
		}
		if int64(got.Len()) != spec.Readings || !bytes.Equal(got.Marshal(nil), want.Marshal(nil)) {
			t.Fatalf("got %v, want %v", got, want)
		}
		if rows, _, ended := read(t, spec, "car-1", at, 1); rows.Len() > 0 || !ended {
			t.Fatal("the car drove on after its last reading")
		}
	})
}

func TestForeignSplitsAndPositionsFailTheJob(t *testing.T) {
	spec := jobspec.Cars{Count: 2}
	_, at, _ := read(t, spec, "car-1", nil, 1)
	for _, c := range []struct {
		split    string
		position []byte
	}{
		{"car-0", nil}, {"car-3", nil}, {"cars.csv", nil}, {"1", nil},
		{"car-1", at[:5]}, {"car-1", append(slices.Clone(at), 0)}, {"car-1", append([]byte{2}, at[1:]...)},
	} {
		if _, err := generator.NewCars(&spec).Open(c.split, c.position, nil); !connector.IsPermanent(err) {
			t.Errorf("%s at %x: got %v, want a permanent error", c.split, c.position, err)
		}
	}
}
